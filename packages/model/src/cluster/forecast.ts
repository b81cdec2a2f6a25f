// What would come of a change to the cluster.
import type { JobRef } from "../job/keys.js";

export interface AllocationMove {
  readonly Name: string;
  /** Nodes' names. The first is empty for one that is new, and the second for one that nothing replaces. */
  readonly From: string;
  readonly To: string;
}

/** Its numbers count allocations. */
export interface JobForecast extends JobRef {
  readonly Moved: number;
  /** On the same node. */
  readonly Replaced: number;
  readonly Started: number;
  /** With none wanted in their place. */
  readonly Stopped: number;
  /** These also count as moved, or as unplaced. */
  readonly Preempted: number;
  readonly Unplaced: number;
  /** As things are. */
  readonly UnplacedNow: number;
  /** False if `Unplaced` counts against the scenario. */
  readonly Fits: boolean;
  /** The first few. */
  readonly Moves: readonly AllocationMove[];
  /** Why those find no node. It is given for the first few jobs. */
  readonly Reasons: readonly string[];
}

export interface ScenarioForecast {
  /** Under `Each`, the value whose nodes are lost. Otherwise it is empty. */
  readonly Value: string;
  readonly LostNodes: number;
  readonly DrainedNodes: number;
  readonly AddedNodes: number;
  readonly Fits: boolean;
  /** Those that it touches, and those that are short of nodes anyway. */
  readonly Jobs: readonly JobForecast[];
  /** How many more there are, in namespaces that the token cannot read. */
  readonly HiddenJobs: number;
}

export interface Forecast {
  readonly Fits: boolean;
  readonly Scenarios: readonly ScenarioForecast[];
}
