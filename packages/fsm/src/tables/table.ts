// Readonly rows by key, with the indexes that queries need. Every result is in key order, so nothing
// depends on the order of insertion, which differs after a restore.
import { invariant } from "@drover/base";
import { SortedKeys } from "./sorted-keys.js";
import { type Dated, Timelines, type Walk } from "./timelines.js";

export interface Row {
  readonly ModifyIndex: number;
}

export interface TableShape<R, I extends string> {
  readonly keyOf: (row: R) => string;
  /** Each files a row under a value, or leaves it out by giving "". */
  readonly indexes?: Readonly<Record<I, (row: R) => string>>;
  /** Indexes that no blocking query uses. They keep no marks, and so are no part of a snapshot's format. */
  readonly inner?: readonly string[];
  /** Whether it can be scanned. */
  readonly sorted?: boolean;
  /** Whether it can be walked by age. Its rows must be `Dated`. */
  readonly dated?: boolean;
  /** The rows that it has from the start. */
  readonly builtIn?: readonly R[];
  /** Whether one row can be as large as a request. */
  readonly bulky?: boolean;
  /** Whether rows that were made together have so much in common that it pays to share it. */
  readonly alike?: boolean;
  /** The feature level that brought it. Snapshots of an earlier one leave it out. */
  readonly since?: number;
}

export interface Change<R> {
  /** Undefined for a new row. */
  readonly before: R | undefined;
  /** Undefined for a deleted one. */
  readonly after: R | undefined;
}

/** What the tables of one state share. */
export interface Journal {
  /** Of the entry being applied. */
  index: number;
  /** Set while a query runs. */
  reading: Reading | undefined;
  /** Those that hold changes, so that an entry costs nothing for the tables that it leaves alone. */
  readonly touched: Table<Row, string>[];
}

/** What a query's answer depends on. */
export interface Reading {
  /** The answer is the same at every index from this one to now. */
  index: number;
  /** It can change only with one of these. */
  readonly topics: Set<string>;
}

/** The log indexes at which things last happened to a table. */
export interface Marks {
  readonly changed: number;
  readonly deleted: number;
  /** When a row last left each of its indexes. */
  readonly left: Readonly<Record<string, number>>;
}

interface Index<R> {
  readonly valueOf: (row: R) => string;
  readonly keys: Map<string, Set<string>>;
  left: number;
}

export type ReadonlyTable<R extends Row, I extends string = never> = Pick<
  Table<R, I>,
  | "size"
  | "get"
  | "peek"
  | "by"
  | "count"
  | "every"
  | "unordered"
  | "scan"
  | "scanBack"
  | "byAge"
  | "namespaces"
  | "shape"
>;

export class Table<R extends Row, I extends string = never> {
  readonly name: string;
  readonly shape: TableShape<R, I>;
  readonly #journal: Journal;
  readonly #rows = new Map<string, R>();
  readonly #sorted: SortedKeys | undefined;
  readonly #timelines: Timelines | undefined;
  readonly #indexes: Map<string, Index<R>>;
  /** The same, since a list is quicker to go through for every row. */
  readonly #allIndexes: readonly Index<R>[];
  #changes: Change<R>[] = [];
  #changed = 0;
  #deleted = 0;

  constructor(name: string, shape: TableShape<R, I>, journal: Journal) {
    this.name = name;
    this.shape = shape;
    this.#journal = journal;
    this.#sorted = shape.sorted ? new SortedKeys() : undefined;
    this.#timelines = shape.dated ? new Timelines(this.#rows as Map<string, R & Dated>) : undefined;
    const indexes = Object.entries<(row: R) => string>(shape.indexes ?? {});
    this.#indexes = new Map(
      indexes.map(([index, valueOf]) => [index, { valueOf, keys: new Map(), left: 0 }]),
    );
    this.#allIndexes = [...this.#indexes.values()];
    for (const row of shape.builtIn ?? []) this.#replace(shape.keyOf(row), undefined, row);
  }

  get size(): number {
    this.#note(this.#changed);
    return this.#rows.size;
  }

  get(key: string): R | undefined {
    const row = this.#rows.get(key);
    this.#note(row?.ModifyIndex ?? this.#deleted, "", key);
    return row;
  }

  /** For a row that a query needs, but whose changes cannot change its answer. */
  peek(key: string): R | undefined {
    return this.#rows.get(key);
  }

  /** The rows that an index files under a value. */
  by(index: I, value: string): R[] {
    const { keys, left } = this.#indexes.get(index) as Index<R>;
    const filed = keys.get(value);
    const rows = filed ? [...filed].sort().map((key) => this.#rows.get(key) as R) : [];
    if (this.#journal.reading) {
      const newest = rows.reduce((highest, row) => Math.max(highest, row.ModifyIndex), left);
      this.#note(newest, index, value);
    }
    return rows;
  }

  /** How many rows `by` would give. */
  count(index: I, value: string): number {
    this.#note(this.#changed, index, value);
    return (this.#indexes.get(index) as Index<R>).keys.get(value)?.size ?? 0;
  }

  /** The rows that `by` would give, in an order that differs from server to server. */
  *unordered(index: I, value: string): Iterable<R> {
    this.#note(this.#changed, index, value);
    for (const key of (this.#indexes.get(index) as Index<R>).keys.get(value) ?? [])
      yield this.#rows.get(key) as R;
  }

  /** Whether an index files any row at all. */
  hasAny(index: I): boolean {
    this.#note(this.#changed);
    return (this.#indexes.get(index) as Index<R>).keys.size > 0;
  }

  /** Whether all the rows that `by` would give pass. It stops at the first that does not. */
  every(index: I, value: string, passes: (row: R) => boolean): boolean {
    this.#note(this.#changed, index, value);
    for (const key of (this.#indexes.get(index) as Index<R>).keys.get(value) ?? [])
      if (!passes(this.#rows.get(key) as R)) return false;
    return true;
  }

  /** The rows whose keys start with `prefix`, from the key `from` on. Draw them before the next entry. */
  *scan(prefix = "", from = ""): Iterable<R> {
    invariant(this.#sorted, "only sorted tables are scanned", { table: this.name });
    this.#note(this.#changed);
    for (const key of this.#sorted.from(from > prefix ? from : prefix)) {
      if (!key.startsWith(prefix)) return;
      yield this.#rows.get(key) as R;
    }
  }

  /** As `scan`, but from the last key, or from `from`, back to the first. */
  *scanBack(prefix = "", from = ""): Iterable<R> {
    invariant(this.#sorted, "only sorted tables are scanned", { table: this.name });
    this.#note(this.#changed);
    const last = prefix + PAST_ALL_TEXT;
    for (const key of this.#sorted.backFrom(from !== "" && from < last ? from : last)) {
      if (!key.startsWith(prefix)) return;
      yield this.#rows.get(key) as R;
    }
  }

  /** The rows of these namespaces, by `CreateIndex` and then by key. Draw them before the next entry. */
  *byAge(namespaces: readonly string[], walk: Walk = {}): Iterable<R> {
    invariant(this.#timelines, "only dated tables are walked by age", { table: this.name });
    this.#note(this.#changed);
    for (const key of this.#timelines.walk(namespaces, walk)) yield this.#rows.get(key) as R;
  }

  /** Those that have rows here. */
  get namespaces(): string[] {
    invariant(this.#timelines, "only dated tables know their namespaces", { table: this.name });
    this.#note(this.#changed);
    return this.#timelines.namespaces;
  }

  put(row: R): void {
    const key = this.shape.keyOf(row);
    const before = this.#rows.get(key);
    this.#replace(key, before, row);
    this.#record(before, row);
  }

  delete(row: R): void {
    const key = this.shape.keyOf(row);
    const before = this.#rows.get(key);
    invariant(before, "only rows that exist are deleted", { table: this.name, key });
    this.#replace(key, before, undefined);
    this.#record(before, undefined);
    this.#deleted = this.#journal.index;
  }

  /** What the entry being applied has done so far, in order. A row can appear more than once. */
  get changes(): readonly Change<R>[] {
    return this.#changes;
  }

  takeChanges(): readonly Change<R>[] {
    const changes = this.#changes;
    this.#changes = [];
    return changes;
  }

  /** The topics, other than the table's own name, under which queries may have read a row. */
  *topicsOf(row: R): Iterable<string> {
    yield topic(this.name, "", this.shape.keyOf(row));
    for (const [index, { valueOf }] of this.#indexes) yield topic(this.name, index, valueOf(row));
  }

  /** Everything in it now, in no particular order. */
  capture(): { rows: R[]; marks: Marks } {
    const marked = [...this.#indexes].filter(([name]) => !this.shape.inner?.includes(name));
    const left = Object.fromEntries(marked.map(([name, index]) => [name, index.left]));
    return {
      rows: [...this.#rows.values()],
      marks: { changed: this.#changed, deleted: this.#deleted, left },
    };
  }

  /** Takes back some of what was captured, without reporting a change. */
  load(rows: readonly R[], marks: Marks): void {
    for (const row of rows) {
      const key = this.shape.keyOf(row);
      this.#replace(key, this.#rows.get(key), row);
    }
    this.#changed = marks.changed;
    this.#deleted = marks.deleted;
    for (const [name, index] of this.#indexes) index.left = marks.left[name] ?? 0;
  }

  #replace(key: string, before: R | undefined, after: R | undefined): void {
    this.#timelines?.replace(key, before as (R & Dated) | undefined, after as (R & Dated) | undefined);
    if (after) this.#rows.set(key, after);
    else this.#rows.delete(key);
    if (!before) this.#sorted?.add(key);
    if (!after) this.#sorted?.delete(key);

    for (const index of this.#allIndexes) {
      const { valueOf, keys } = index;
      const was = before ? valueOf(before) : "";
      const is = after ? valueOf(after) : "";
      if (was === is) continue;
      if (was !== "") {
        const siblings = keys.get(was) as Set<string>;
        siblings.delete(key);
        if (siblings.size === 0) keys.delete(was);
        index.left = this.#journal.index;
      }
      if (is !== "" && !keys.get(is)?.add(key)) keys.set(is, new Set<string>().add(key));
    }
  }

  #record(before: R | undefined, after: R | undefined): void {
    if (this.#changes.push({ before, after }) === 1)
      this.#journal.touched.push(this as unknown as Table<Row, string>);
    this.#changed = this.#journal.index;
  }

  #note(asOf: number, index?: string, value = ""): void {
    const { reading } = this.#journal;
    if (reading === undefined) return;
    reading.index = Math.max(reading.index, asOf);
    reading.topics.add(index === undefined ? this.name : topic(this.name, index, value));
  }
}

/** Unicode sets this one aside as no character, for just such uses. */
const PAST_ALL_TEXT = "\uffff";

function topic(table: string, index: string, value: string): string {
  return `${table}/${index}/${value}`;
}
