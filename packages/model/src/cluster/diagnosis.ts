// Why a group finds no node, in terms for people. `PlacementMetrics` has the same in Nomad's.

export type CauseKind =
  | "node-pool"
  | "datacenter"
  | "node-status"
  | "constraint"
  | "driver"
  | "feature-level"
  | "network"
  | "volume"
  | "device"
  | "distinct"
  | "cpu"
  | "cores"
  | "memory"
  | "disk"
  | "port";

/** One thing that keeps a group off one node. */
export interface Objection {
  readonly Kind: CauseKind;
  readonly Wanted: string;
  /** What the node has. Empty if the fault is not the node's. */
  readonly Actual: string;
  readonly Description: string;
}

export interface NodeVerdict {
  readonly NodeID: string;
  readonly NodeName: string;
  /** All of them. With none, it could take the group. */
  readonly Objections: readonly Objection[];
}

export interface Cause extends Pick<Objection, "Kind" | "Wanted" | "Description"> {
  /** How many it is the first to rule out. */
  readonly Nodes: number;
}

export interface PlacementDiagnosis {
  readonly TaskGroup: string;
  /** How many of its allocations find no node. */
  readonly Unplaced: number;
  /** In the order in which they rule nodes out. */
  readonly Causes: readonly Cause[];
  readonly NearestMiss: NodeVerdict | null;
}

/** As in RFC 6902. */
export type JobPatch =
  | { readonly op: "add" | "replace"; readonly path: string; readonly value: unknown }
  | { readonly op: "remove"; readonly path: string };

/** A change to a job with which the scheduler has been seen to place all of it. */
export interface Remedy {
  /** To be made together. */
  readonly Changes: readonly string[];
  /** The same, for the job's JSON. */
  readonly Patch: readonly JobPatch[];
}
