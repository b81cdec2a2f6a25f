// What Raft offers the thread that holds the state machine, and what it asks in return.
import type { Cancel, DistributionFigures } from "@drover/base";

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
  /** Empty until this server has formed or found a cluster. */
  readonly clusterId: string;
  /** It was removed while it ran, and stays out until it is restarted or told to join. */
  readonly hasLeft: boolean;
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
  /** Only a leader knows it. */
  readonly health: ClusterHealth | undefined;
}

export interface ClusterHealth {
  /** How many more voters the cluster could lose. */
  readonly failureTolerance: number;
  readonly servers: readonly ServerHealth[];
}

export interface ServerHealth {
  readonly member: Member;
  readonly healthy: boolean;
  /** How long it has been as healthy, or as unhealthy, as it is now. */
  readonly stableMs: number;
  readonly lastContactMs: number;
  /** The last entry that it is known to have synced, and that entry's term. */
  readonly lastIndex: number;
  readonly lastTerm: number;
}

/** How a leader looks after the membership. */
export interface AutopilotPolicy {
  /** A server is healthy while it has answered this recently, and lacks no more than this many entries. */
  readonly lastContactMs: number;
  readonly maxTrailingEntries: number;
  /** How long a learner must be healthy before it votes. */
  readonly stabilizationMs: number;
  readonly removesDead: boolean;
  /** Dead voters are removed only while this many would remain. */
  readonly minVoters: number;
  /** No server that supports less is let in. */
  readonly featureLevel: number;
}

/** What the log has done since it was last asked. */
export interface LogMeasures {
  readonly writeMs: DistributionFigures;
  readonly entriesPerWrite: DistributionFigures;
  readonly bytesPerWrite: DistributionFigures;
  readonly readMs: DistributionFigures;
  /** From a proposal's entering the log to its commit. */
  readonly commitMs: DistributionFigures;
  /** Its size on disk now. */
  readonly fileBytes: number;
}

export interface JoinOutcome {
  readonly address: string;
  /** Why that server and this one are not joining up, if they are not. */
  readonly failure: string | undefined;
}

export interface StateMachine<Result> {
  /** For how long its size alone may hold up its thread, which is then not taken to hang. */
  readonly longestPauseMs?: number | undefined;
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
  /** On any server: resolves once that voter leads. Rejects with "unavailable" if it does not soon. */
  appoint(id: string, signal: AbortSignal): Promise<void>;
  /**
   * On any server: resolves once that server, which may be this one or the leader, is no longer a member.
   * Rejects with "outcome-unknown" if that takes long. No removal is made that would cost the majority.
   */
  remove(id: string, signal: AbortSignal): Promise<void>;
  /** Meets the servers at these Raft addresses, so that they and this one come to share a cluster. */
  join(addresses: readonly string[], signal: AbortSignal): Promise<JoinOutcome[]>;
  /** For whenever this server leads. Until it is called, no learner is promoted and no dead server removed. */
  setAutopilot(policy: AutopilotPolicy): void;
  /**
   * A cluster's founder makes it a root key, which never enters the log or a snapshot. Every server gets it
   * before it takes part. Another cluster's is found only if someone has put its file in `keystore/`.
   */
  rootKey(clusterId: string): Promise<Uint8Array | undefined>;
  report(): Promise<RaftReport>;
  takeMeasures(): Promise<LogMeasures>;
  /** Settles when Raft has ended: resolves after `stop`, and rejects with a fault that it cannot outlive. */
  readonly ended: Promise<void>;
  stop(): Promise<void>;
}

export interface RaftOptions {
  readonly self: Omit<Member, "id" | "voter">;
  /** `host:port` to listen on. */
  readonly bindAddress: string;
  /** Holds the log, vote, snapshots and keys. Without one they are kept in memory, as for `agent -dev`. */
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
  /** Scales heartbeats and timeouts. */
  readonly multiplier: number;
  /** The number in the configuration. It changes nothing, but may never go down. */
  readonly protocol: number;
  /** If set, all traffic is encrypted under it, and servers that lack it are refused. */
  readonly secret: Uint8Array | undefined;
}
