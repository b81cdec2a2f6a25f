import { isDictionary, type UnixNanos, unixNanos } from "@drover/base";

/** What the state holds beside its tables. */
export interface Header {
  /** The cluster's feature level, which is also the snapshot's format version. */
  readonly level: number;
  /** An operator keeps the level from rising by itself. */
  readonly isHeld?: boolean;
  /** Of the last entry. */
  readonly time: UnixNanos;
  /** Of the last entry: its place in the log, plus `offset`. */
  readonly index: number;
  readonly offset: number;
  /** No query is answered as of an earlier index. */
  readonly floor: number;
  readonly history: History;
}

/** Which course of events the state comes from. Indexes can be compared only within one epoch. */
export interface History {
  /** Its own name, which its first entry gave it, and then the names of those that restores have replaced. */
  readonly names: readonly string[];
  /** 0 until a backup is restored. Each restore starts a higher one. */
  readonly epoch: number;
}

export const FIRST_HEADER: Header = {
  level: 1,
  time: unixNanos(0),
  index: 0,
  offset: 0,
  floor: 1,
  history: { names: [], epoch: 0 },
};

/** Far more entries than a cluster can apply, so no index ever overtakes the clock at this rate. */
const INDEXES_PER_MS = 100;
/** Reached in the year 2326, or by a broken clock. It leaves room to count on, exactly. */
const HIGHEST_INDEX_BY_CLOCK = 2 ** 50;
const HIGHEST_COUNT = 2 ** 52;

/** For one that comes from a user's file: `headerAfterRestore` runs in `apply`, and must not fail. */
export function isHeader(value: unknown): value is Header {
  if (!isDictionary(value) || !isDictionary(value.history)) return false;
  const { names, epoch } = value.history;
  const isCount = (count: unknown): boolean =>
    Number.isInteger(count) && Math.abs(count as number) <= HIGHEST_COUNT;
  return [value.level, value.index, epoch].every(isCount) && Array.isArray(names);
}

/**
 * Another cluster went on giving out indexes after its backup, and locks are fenced by them. The time since
 * the backup would not bound those: that cluster may have leapt like this itself.
 */
export function leapt(backup: Header, now: UnixNanos): Header {
  const byClock = Math.min(Math.floor(now / 1e6) * INDEXES_PER_MS, HIGHEST_INDEX_BY_CLOCK);
  return { ...backup, index: Math.max(backup.index, byClock) };
}

export function headerAfterRestore(present: Header, backup: Header): Header {
  const nowMs = Math.floor(present.time / 1e6);
  const { names } = backup.history;
  const index = Math.max(present.index, backup.index) + 1;
  // By the clock, since nodes may have seen epochs that neither this cluster nor the backup knows of.
  const epoch = Math.max(nowMs, present.history.epoch + 1, backup.history.epoch + 1);
  return {
    ...present,
    index,
    offset: present.offset + index - present.index,
    floor: index,
    history: { names: [...new Set([...names, ...present.history.names])], epoch },
  };
}
