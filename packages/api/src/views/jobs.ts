import type { Dictionary } from "@drover/base";
import type {
  Action,
  ChildrenSummary,
  DesiredUpdates,
  Job,
  JobDiff,
  JobSummary,
  PlacementMetrics,
} from "@drover/model";
import type { AllocationStub } from "./allocations.js";

export interface JobSummaryView extends JobSummary {
  readonly Children: ChildrenSummary;
}

export interface JobStub extends Pick<
  Job,
  | "ID"
  | "ParentID"
  | "Name"
  | "Namespace"
  | "Datacenters"
  | "NodePool"
  | "Type"
  | "Priority"
  | "Stop"
  | "Status"
  | "StatusDescription"
  | "SubmitTime"
  | "CreateIndex"
  | "ModifyIndex"
  | "JobModifyIndex"
> {
  readonly Periodic: boolean;
  readonly ParameterizedJob: boolean;
  readonly JobSummary: JobSummaryView;
  readonly Meta?: Job["Meta"];
}

export interface JobVersions {
  /** Newest first. */
  readonly Versions: readonly Job[];
  /** If asked for: each against the version named, or else all but the oldest against the next older. */
  readonly Diffs: readonly JobDiff[] | null;
}

export interface JobAction extends Action {
  readonly TaskGroupName: string;
  readonly TaskName: string;
}

export interface Receipt {
  /** Of the write; 0 for one that a node made. */
  readonly Index: number;
}

/** The answer to a change of a job. */
export interface JobReceipt extends Receipt {
  /** Empty if there was nothing to evaluate. */
  readonly EvalID: string;
  readonly EvalCreateIndex: number;
  readonly JobModifyIndex: number;
  readonly Warnings: string;
}

export type LaunchReceipt = Pick<JobReceipt, "Index" | "EvalID" | "EvalCreateIndex">;

/** `EvalID` is empty if the idempotency token was known, or the child is periodic. */
export interface DispatchReceipt extends LaunchReceipt {
  readonly DispatchedJobID: string;
  readonly JobCreateIndex: number;
}

export interface JobPlan {
  /** In RFC 3339, in the job's time zone. Null if it would never be launched by the clock. */
  readonly NextPeriodicLaunch: string | null;
  readonly Annotations: {
    readonly DesiredTGUpdates: Dictionary<DesiredUpdates & { readonly Preemptions: number }>;
    readonly PreemptedAllocs: readonly AllocationStub[] | null;
  };
  readonly Diff: JobDiff | null;
  readonly FailedTGAllocs: Dictionary<PlacementMetrics> | null;
  /** What to pass as the check index; 0 for a new job. */
  readonly JobModifyIndex: number;
  readonly Warnings: string;
}

export interface JobValidation {
  readonly DriverConfigValidated: boolean;
  readonly ValidationErrors: readonly string[] | null;
  /** All the errors as one text; empty if the job is valid. */
  readonly Error: string;
  readonly Warnings: string;
}

export interface JobStatus extends Pick<
  Job,
  | "ID"
  | "Namespace"
  | "Name"
  | "Type"
  | "NodePool"
  | "Datacenters"
  | "Priority"
  | "Version"
  | "SubmitTime"
  | "ModifyIndex"
  | "ParentID"
  | "Stop"
  | "Status"
> {
  readonly Allocs: readonly {
    readonly ID: string;
    readonly Group: string;
    readonly ClientStatus: string;
    readonly NodeID: string;
    readonly DeploymentStatus: { readonly Canary: boolean; readonly Healthy: boolean | null };
    readonly JobVersion: number;
    readonly FollowupEvalID: string;
  }[];
  readonly GroupCountSum: number;
  /** Null unless it is periodic or parameterized. */
  readonly ChildStatuses: readonly string[] | null;
  readonly LatestDeployment: {
    readonly ID: string;
    readonly IsActive: boolean;
    readonly JobVersion: number;
    readonly Status: string;
    readonly StatusDescription: string;
    readonly AllAutoPromote: boolean;
    readonly RequiresPromotion: boolean;
  } | null;
}
