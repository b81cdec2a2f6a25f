// The state that every server holds: the tables, and the feed of their changes.
import { type Cancel, FEATURE_LEVEL, type UnixNanos, type Random, seededRandom } from "@drover/base";
import { applyEntry } from "./apply.js";
import type { Transaction } from "./commands/command.js";
import type { CommandType } from "./commands/commands.js";
import { decodeEntry, type Entry, type RequestTag, type Verdict } from "./entry.js";
import { FIRST_HEADER, type Header, headerAfterRestore, type History } from "./header.js";
import { migrate } from "./migrations.js";
import { Sandbox } from "./sandbox.js";
import { capture, type Contents, type PackedSlice, readSnapshot, writeSnapshot } from "./snapshot.js";
import { Staging } from "./staging.js";
import type { Journal, Reading } from "./tables/table.js";
import {
  type Changes,
  createTables,
  eachTable,
  NO_CHANGES,
  requestKey,
  type Tables,
  type WritableTables,
} from "./tables/tables.js";
import { Watchers } from "./watchers.js";

/** Short of CPU, the collector marks the heap on the main thread. With a million allocations, turns of 8 s were measured. */
const PAUSE_MS_PER_ALLOCATION = 0.01;

/** The entry that made some changes. */
export interface Cause {
  readonly type: CommandType;
  readonly bytes: number;
}

/** Callbacks run inside `apply`, when the tables already show the change. They must not throw. */
export interface Follower {
  changed(changes: Changes, cause: Cause): void;
  /** A snapshot has replaced everything. It never happens while a leader's duties run. */
  replaced?(): void;
}

export interface Observed<T> {
  readonly value: T;
  /** The answer has been the same since this index. It is never 0. */
  readonly index: number;
  /** Calls back once, when the answer may have changed. Call it before the next entry is applied. */
  watch(onChange: () => void): Cancel;
}

export class ReplicatedState {
  readonly #journal: Journal = { index: 0, reading: undefined, touched: [] };
  readonly #watchers = new Watchers();
  readonly #followers = new Set<Follower>();
  readonly #emptyTables = (): WritableTables => createTables(this.#journal);
  #tables = this.#emptyTables();
  #staging = new Staging(this.#emptyTables);
  /** Its index is kept in the journal. */
  #header: Omit<Header, "index"> = FIRST_HEADER;
  readonly #supportedLevel: number;
  readonly #holdLevel = (isHeld: boolean): void => void (this.#header = { ...this.#header, isHeld });

  constructor(supportedLevel = FEATURE_LEVEL) {
    this.#supportedLevel = supportedLevel;
  }

  /** A restore replaces them, so they are not to be kept. */
  get tables(): Tables {
    return this.#tables;
  }

  /** Of the last entry. It never decreases, and once a backup has been restored it is ahead of the log's. */
  get index(): number {
    return this.#journal.index;
  }

  /** Of the last entry. It never decreases. */
  get time(): UnixNanos {
    return this.#header.time;
  }

  get longestPauseMs(): number {
    return PAUSE_MS_PER_ALLOCATION * this.#tables.allocations.size;
  }

  /** The cluster's feature level. */
  get level(): number {
    return this.#header.level;
  }

  get isLevelHeld(): boolean {
    return this.#header.isHeld ?? false;
  }

  get history(): History {
    return this.#header.history;
  }

  /** Whether part of a backup is held, to be swapped in or dropped. */
  get isStaging(): boolean {
    return this.#staging.staged !== undefined;
  }

  /** As much of a backup as has been staged. */
  get stagedTables(): Tables | undefined {
    return this.#staging.staged?.tables;
  }

  apply(logIndex: number, bytes: Uint8Array): Verdict {
    const entry = decodeEntry(logIndex, bytes, this.#supportedLevel);
    this.#journal.index = logIndex + this.#header.offset;
    if (entry.at > this.time) this.#header = { ...this.#header, time: entry.at };
    if (this.history.names.length === 0)
      this.#header = { ...this.#header, history: { names: [entry.seed], epoch: 0 } };
    if (entry.level > this.level) {
      migrate(this.#tables, this.level, entry.level, this.index);
      this.#header = { ...this.#header, level: entry.level };
    }
    const verdict = applyEntry(this.#transaction(entry), entry);

    const changes: Record<string, unknown> = { ...NO_CHANGES };
    for (const table of this.#journal.touched.splice(0)) {
      if (table.changes.length === 0) continue;
      const own = table.takeChanges();
      changes[table.name] = own;
      this.#watchers.notify(table, own);
    }
    const cause = { type: entry.type as CommandType, bytes: bytes.length };
    for (const follower of this.#followers) follower.changed(changes as Changes, cause);

    const backup = this.#staging.takeIfComplete();
    if (!backup) return verdict;
    migrate(backup.tables, backup.header.level, this.level, this.index);
    this.#replace({
      header: headerAfterRestore(this.#wholeHeader(), backup.header),
      tables: { ...backup.tables, requests: this.#tables.requests },
    });
    return { ...verdict, index: this.index };
  }

  snapshot(): Iterable<Uint8Array> {
    const { staged } = this.#staging;
    return writeSnapshot([
      { header: this.#wholeHeader(), tables: this.#tables },
      ...(staged ? [staged] : []),
    ]);
  }

  /** The state's index is in the slices: unlike the log's, it takes no account of Raft's own entries. */
  async restore(_logIndex: number, slices: AsyncIterable<Uint8Array>): Promise<void> {
    const [contents, staged] = await readSnapshot(slices, this.#emptyTables, this.#supportedLevel);
    this.#staging = new Staging(this.#emptyTables, staged);
    this.#replace(contents);
  }

  /** The state as it is now, for `restore.begin` and `restore.stage`. It can be gone through again. */
  backup(): Iterable<PackedSlice> {
    const { name: passing } = this.#tables.requests;
    const lasting = eachTable(this.#tables).filter(({ name }) => name !== passing);
    return capture(this.#wholeHeader(), lasting);
  }

  sandbox(): Generator<void, Sandbox> {
    return Sandbox.copyOf(this.#wholeHeader(), this.#tables);
  }

  /** Tells of every entry from now until the signal aborts. */
  follow(follower: Follower, signal: AbortSignal): void {
    if (signal.aborted) return;
    this.#followers.add(follower);
    signal.addEventListener("abort", () => this.#followers.delete(follower), { once: true });
  }

  /** Runs a synchronous query, and notes what it reads. */
  observe<T>(query: (tables: Tables) => T): Observed<T> {
    const reading: Reading = { index: this.#header.floor, topics: new Set() };
    this.#journal.reading = reading;
    try {
      const value = query(this.#tables);
      return {
        value,
        index: reading.index,
        watch: (onChange) => this.#watchers.add(reading.topics, onChange),
      };
    } finally {
      this.#journal.reading = undefined;
    }
  }

  /** What came of an earlier attempt at this request, if one was applied. */
  verdictOn(request: RequestTag): Verdict | undefined {
    return this.#tables.requests.get(requestKey(request))?.Verdict;
  }

  #transaction({ seed }: Entry): Transaction {
    let ids: Random | undefined;
    const own = {
      index: this.index,
      now: this.time,
      level: this.level,
      staging: this.#staging,
      holdLevel: this.#holdLevel,
      newId: (): string => (ids ??= seededRandom(seed)).uuid(),
    };
    // It inherits the tables, which are too many to copy for every entry.
    return Object.assign(Object.create(this.#tables) as WritableTables, own);
  }

  #wholeHeader(): Header {
    return { ...this.#header, index: this.index };
  }

  #replace({ header, tables }: Contents): void {
    this.#header = header;
    this.#tables = tables;
    this.#journal.index = header.index;
    this.#watchers.notifyAll();
    for (const follower of this.#followers) follower.replaced?.();
  }
}
