// What Raft offers the thread that holds the state machine, and what it asks in return.
import type { Cancel } from "@drover/base";

/** A server, as the replicated membership records it. */
export interface Member {
  /** Made at first start and kept in the data folder. */
  readonly id: string;
  readonly name: string;
  readonly region: string;
  readonly datacenter: string;
  /** `host:port` for Raft and membership. */
  readonly raftAddress: string;
  /** `host:port` for clients and forwarded operations. The API shows a server by it. */
  readonly rpcAddress: string;
  readonly build: string;
  /** The highest feature level that its build supports. */
  readonly featureLevel: number;
  readonly voter: boolean;
}

export interface RaftStatus {
  readonly selfId: string;
  readonly role: "follower" | "candidate" | "leader";
  readonly term: number;
  readonly leader: Member | undefined;
  /** Empty until this server has formed or joined a cluster. */
  readonly members: readonly Member[];
  /** The term this server leads, from when that term's first entry is applied until it steps down. */
  readonly leadingTerm: number | undefined;
}

export interface RaftReport {
  readonly lastIndex: number;
  readonly commitIndex: number;
  readonly snapshotIndex: number;
  /** The ids of members, this one included, that answer right now. */
  readonly reachable: readonly string[];
}

export interface StateMachine<Result> {
  /** Called once per committed command, in order; indexes skip Raft's own entries. A throw stops the server. */
  apply(index: number, command: Uint8Array): Result;
  /** Captures the state at once. The slices are then drawn one at a time, while `apply` goes on. */
  snapshot(): Iterable<Uint8Array>;
  /** Replaces the whole state with those slices, in one step at the end. A rejection leaves it untouched. */
  restore(index: number, slices: AsyncIterable<Uint8Array>): Promise<void>;
}

export interface Raft<Result> {
  readonly status: RaftStatus;
  /** The last index applied here, Raft's own entries included. */
  readonly appliedIndex: number;
  /** Calls back after each change of `status`. */
  watch(listener: () => void): Cancel;
  /**
   * Appends a command, provided that this server still leads `term`, and resolves with what `apply` made
   * of it here. Commands enter the log in call order. Rejects with "unavailable" if it surely was not
   * appended, and with "outcome-unknown" if leadership ended before it was applied. A command over
   * `MAX_COMMAND_BYTES` is "too-large".
   */
  propose(term: number, command: Uint8Array): Promise<Result>;
  /**
   * Resolves, on any server, once all that was committed before the call has been applied here. Calls
   * share round trips. Rejects with "unavailable" if no leader confirms.
   */
  readBarrier(signal: AbortSignal): Promise<void>;
  /** Resolves once `appliedIndex` has reached `index`. */
  applied(index: number, signal: AbortSignal): Promise<void>;
  /**
   * Hands leadership to the most up-to-date voter. Does nothing on a follower or a lone server. If nobody
   * takes over within a second, it resolves all the same and this server leads on.
   */
  transferLeadership(signal: AbortSignal): Promise<void>;
  report(): Promise<RaftReport>;
  /** Settles when Raft has ended: resolves after `stop`, and rejects with a fault that it cannot outlive. */
  readonly ended: Promise<void>;
  stop(): Promise<void>;
}

export interface RaftOptions {
  readonly self: Omit<Member, "id" | "voter">;
  /** `host:port` to listen on. */
  readonly bindAddress: string;
  /** Holds the log, vote and snapshots. Without one they are kept in memory, as for `agent -dev`. */
  readonly folder: string | undefined;
  /** Forms a new cluster once this many servers that expect the same have met. 0 only ever joins one. */
  readonly bootstrapExpect: number;
  readonly join: {
    /** Raft addresses of other servers; this one's own may be among them. */
    readonly addresses: readonly string[];
    readonly intervalMs: number;
    /** 0 tries for ever. */
    readonly maxAttempts: number;
  };
  /** A snapshot is taken once this many entries, and half its size in bytes, follow the last. */
  readonly snapshotThreshold: number;
  /** Entries kept behind a snapshot, for followers that lag. */
  readonly trailingEntries: number;
}
