/** Every timing and bound. Simulations shrink the bounds, to reach rare paths with little data. */
export interface Tuning {
  readonly heartbeatMs: number;
  /** The shortest silence after which a follower seeks election; the longest is 60% more. */
  readonly electionMs: number;
  /** The gap between followers' turns when the leader is known to be gone. */
  readonly staggerMs: number;
  /**
   * How long news of a commit waits for an append to carry it. No write or read barrier waits for
   * that news, and sending it alone would cost two messages for every four that a write needs.
   */
  readonly commitNewsMs: number;
  /**
   * Under steady writes, how often a follower hears of commits, and how often one that commits do not wait
   * for gets entries. A message, a sync and a woken thread each cost more than the entries that they carry.
   */
  readonly pace: { readonly intervalMs: number; readonly burst: number };
  /** How long work may wait with no progress before a server is unfit to lead. */
  readonly stallMs: number;
  /** How long a leader must have heard nothing from a server to take it for dead. */
  readonly deadMs: number;
  /** How long the sender of a snapshot waits for the receiver to take more, or to sync it. */
  readonly snapshotPatienceMs: number;
  /** This much log makes a snapshot due, however few its entries. */
  readonly snapshotAfterBytes: number;
  /** How often the log's reach is recorded, and the space of trimmed entries freed. */
  readonly upkeepMs: number;
  /** The most in one append, one read of the log, or one delivery to the state machine. */
  readonly batchBytes: number;
  /** Batches that may be unacknowledged. Work that waits for a slot makes the next batch larger. */
  readonly batchesInFlight: number;
  /** How much of the synced log stays in memory. */
  readonly cacheBytes: number;
  /** A leader refuses proposals while this much is uncommitted or unsynced. */
  readonly backlogBytes: number;
}

export const DEFAULT_TUNING: Tuning = {
  heartbeatMs: 100,
  electionMs: 500,
  staggerMs: 30,
  commitNewsMs: 3,
  pace: { intervalMs: 50, burst: 32 },
  stallMs: 5000,
  deadMs: 30_000,
  snapshotPatienceMs: 30_000,
  snapshotAfterBytes: 256 << 20,
  upkeepMs: 5000,
  batchBytes: 512 << 10,
  batchesInFlight: 4,
  cacheBytes: 8 << 20,
  backlogBytes: 64 << 20,
};

/** For servers that are far apart or often busy. */
export function slowed(tuning: Tuning, multiplier: number): Tuning {
  return {
    ...tuning,
    heartbeatMs: tuning.heartbeatMs * multiplier,
    electionMs: tuning.electionMs * multiplier,
    staggerMs: tuning.staggerMs * multiplier,
    stallMs: tuning.stallMs * multiplier,
    deadMs: tuning.deadMs * multiplier,
  };
}

/** Heartbeats queue behind a command, and on a busy machine a larger one can cause an election. */
export const MAX_COMMAND_BYTES = 8 << 20;
