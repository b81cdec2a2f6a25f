// The state that every server holds: the tables, and the feed of their changes.
import { type Cancel, type UnixNanos, unixNanos } from "@drover/base";
import { applyEntry } from "./apply.js";
import { decodeEntry, type RequestTag, type Verdict } from "./entry.js";
import { type Header, readSnapshot, writeSnapshot } from "./snapshot.js";
import type { Journal, Reading } from "./tables/table.js";
import {
  type Changes,
  createTables,
  eachTable,
  requestKey,
  type Tables,
  type WritableTables,
} from "./tables/tables.js";
import { Watchers } from "./watchers.js";

/** Callbacks run inside `apply`, when the tables already show the change. They must not throw. */
export interface Follower {
  changed(changes: Changes): void;
  /** A snapshot has replaced everything. It never happens to a leader. */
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
  readonly #journal: Journal = { index: 0, reading: undefined };
  readonly #watchers = new Watchers();
  readonly #followers = new Set<Follower>();
  #tables: WritableTables = createTables(this.#journal);
  #header: Header = { level: 1, time: unixNanos(0) };

  /** A restore replaces them, so they are not to be kept. */
  get tables(): Tables {
    return this.#tables;
  }

  /** Of the last entry or snapshot. */
  get index(): number {
    return this.#journal.index;
  }

  /** Of the last entry. It never decreases. */
  get time(): UnixNanos {
    return this.#header.time;
  }

  /** The cluster's feature level. */
  get level(): number {
    return this.#header.level;
  }

  apply(index: number, bytes: Uint8Array): Verdict {
    const entry = decodeEntry(index, bytes);
    this.#journal.index = index;
    if (entry.at > this.time) this.#header = { ...this.#header, time: entry.at };
    const verdict = applyEntry(this.#tables, index, { ...entry, at: this.time });

    const changes: Record<string, unknown> = {};
    for (const table of eachTable(this.#tables)) {
      const own = table.takeChanges();
      changes[table.name] = own;
      this.#watchers.notify(table, own);
    }
    for (const follower of this.#followers) follower.changed(changes as Changes);
    return verdict;
  }

  snapshot(): Iterable<Uint8Array> {
    return writeSnapshot(this.#header, this.#tables);
  }

  async restore(index: number, slices: AsyncIterable<Uint8Array>): Promise<void> {
    const tables = createTables(this.#journal);
    this.#header = await readSnapshot(slices, tables);
    this.#tables = tables;
    this.#journal.index = index;
    this.#watchers.notifyAll();
    for (const follower of this.#followers) follower.replaced?.();
  }

  /** Tells of every entry from now until the signal aborts. */
  follow(follower: Follower, signal: AbortSignal): void {
    if (signal.aborted) return;
    this.#followers.add(follower);
    signal.addEventListener("abort", () => this.#followers.delete(follower), { once: true });
  }

  /** Runs a synchronous query, and notes what it reads. */
  observe<T>(query: (tables: Tables) => T): Observed<T> {
    const reading: Reading = { index: 1, topics: new Set() };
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
}
