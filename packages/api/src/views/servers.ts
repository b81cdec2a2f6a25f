import type { Timestamp } from "@drover/base";
import type { Autopilot, Indexed } from "@drover/model";

export interface RaftPeer {
  readonly ID: string;
  /** As in `name.region`. */
  readonly Node: string;
  /** Its RPC address. */
  readonly Address: string;
  readonly Leader: boolean;
  readonly Voter: boolean;
  readonly RaftProtocol: string;
}

export interface RaftConfiguration {
  readonly Servers: readonly RaftPeer[];
  /** Always 0, as in Nomad. */
  readonly Index: number;
}

export interface LeadershipTransfer {
  readonly From: Pick<RaftPeer, "ID" | "Address">;
  readonly To: Pick<RaftPeer, "ID" | "Address">;
  /** That server led already. */
  readonly Noop: boolean;
  readonly Err: null;
}

export interface JoinResult {
  readonly num_joined: number;
  /** Why, if none was joined. */
  readonly error: string;
  /** Why, if only some were. */
  readonly warning: string;
}

/** The IDs of the servers that had the name. */
export interface ForcedLeave {
  readonly Removed: readonly string[];
  /** They answer, and so stay. */
  readonly Running: readonly string[];
}

type Durations = "LastContactThreshold" | "ServerStabilizationTime";

/** Durations are text, such as "10s". The indexes are 0 while the configuration file is in force. */
export type AutopilotView = Omit<Autopilot, Durations> & Readonly<Record<Durations, string>> & Indexed;

export interface ServerHealthView {
  readonly ID: string;
  readonly Name: string;
  readonly Address: string;
  readonly SerfStatus: "alive" | "failed";
  readonly Version: string;
  readonly Leader: boolean;
  readonly Voter: boolean;
  readonly Healthy: boolean;
  /** A duration. */
  readonly LastContact: string;
  readonly LastTerm: number;
  readonly LastIndex: number;
  /** When `Healthy` last changed, or this leader was elected. */
  readonly StableSince: Timestamp;
}

export interface AutopilotHealth {
  readonly Healthy: boolean;
  /** How many more voters the cluster could lose. */
  readonly FailureTolerance: number;
  readonly Leader: string;
  readonly Voters: readonly string[];
  readonly Servers: readonly ServerHealthView[];
}

export interface UpgradeStatus {
  /** The cluster's feature level. */
  readonly Level: number;
  readonly IsHeld: boolean;
  readonly Servers: readonly UpgradingServer[];
  /** Of the nodes that are not down. */
  readonly Clients: readonly ClientBuild[];
  /** What an operator should do, in words. */
  readonly Next: string;
}

export interface UpgradingServer extends ServerHealthView {
  /** The highest that it supports. */
  readonly FeatureLevel: number;
  readonly SafeToStop: boolean;
}

export interface ClientBuild {
  readonly Version: string;
  readonly FeatureLevel: number;
  readonly Count: number;
}

export interface LevelReceipt {
  readonly Index: number;
  readonly Level: number;
}
