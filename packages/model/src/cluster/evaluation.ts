import type { Dictionary, Timestamp, UnixNanos } from "@drover/base";
import type { JobType } from "../job/job-type.js";
import type { JobRef } from "../job/keys.js";
import type { PlacementMetrics } from "./metrics.js";
import type { Indexed } from "./row.js";

export type EvaluationStatus = "pending" | "blocked" | "complete" | "failed" | "canceled";

export type EvaluationTrigger =
  | "job-register"
  | "job-deregister"
  | "job-scaling"
  | "job-admitted"
  | "periodic-job"
  | "alloc-stop"
  | "node-update"
  | "node-drain"
  | "rebalance"
  | "alloc-failure"
  | "queued-allocs"
  | "preemption"
  | "deployment-watcher"
  | "rolling-update"
  | "max-disconnect-timeout"
  | "reconnect"
  | "failed-follow-up";

/** A request to bring a job's allocations into line with the job. */
export interface Evaluation extends JobRef, Indexed {
  readonly ID: string;
  readonly Type: JobType;
  readonly Priority: number;
  readonly TriggeredBy: EvaluationTrigger;
  readonly JobModifyIndex: number;
  readonly NodeID: string;
  readonly DeploymentID: string;
  readonly Status: EvaluationStatus;
  readonly StatusDescription: string;
  /** It is not run before this time. */
  readonly WaitUntil?: Timestamp;
  readonly PreviousEval: string;
  readonly NextEval: string;
  /** The evaluation that waits for room for what this one could not place. */
  readonly BlockedEval: string;
  readonly FailedTGAllocs: Dictionary<PlacementMetrics>;
  readonly QueuedAllocations: Dictionary<number>;
  /** The index of the state that it was last scheduled on. */
  readonly SnapshotIndex: number;
  readonly CreateTime: UnixNanos;
  readonly ModifyTime: UnixNanos;
}

export function isSettled({ Status }: Pick<Evaluation, "Status">): boolean {
  return Status !== "pending" && Status !== "blocked";
}
