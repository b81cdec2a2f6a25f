import type { UnixNanos } from "@drover/base";
import type { JobRef } from "../job/keys.js";
import type { Indexed } from "./row.js";

/** The feature level that brought rebalancing. */
export const REBALANCE_LEVEL = 3;
/** Of moves, and of groups that are left alone. */
export const MOST_LISTED_BY_REBALANCE = 1000;

export interface RebalanceMove extends JobRef {
  /** Of the allocation that is replaced. */
  readonly AllocID: string;
  readonly Name: string;
  /** Nodes' names. */
  readonly From: string;
  readonly To: string;
}

/** A group that would be better off elsewhere, and is not moved. */
export interface SparedGroup extends JobRef {
  readonly TaskGroup: string;
  /** Ends the sentence "It stays because ...". */
  readonly Reason: string;
}

export interface RebalanceOutcome {
  readonly Moved: number;
  /** The last of them, in order. */
  readonly Moves: readonly RebalanceMove[];
  /** Known once it is complete. */
  readonly Spared: readonly SparedGroup[];
}

/** One run of moving services back to where their `spread` and `affinity` blocks want them. */
export interface Rebalance extends RebalanceOutcome, Indexed {
  readonly Status: "running" | "complete" | "canceled";
  readonly CreateTime: UnixNanos;
  readonly ModifyTime: UnixNanos;
}
