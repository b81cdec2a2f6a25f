import type { Dictionary } from "@drover/base";
import type { Allocation, Job, JobType, NodeScore, PlacementMetrics } from "@drover/model";

export interface AllocationStub extends Pick<
  Allocation,
  | "ID"
  | "EvalID"
  | "Name"
  | "Namespace"
  | "NodeID"
  | "NodeName"
  | "JobID"
  | "JobVersion"
  | "TaskGroup"
  | "DesiredStatus"
  | "DesiredDescription"
  | "DesiredTransition"
  | "ClientStatus"
  | "ClientDescription"
  | "DeploymentStatus"
  | "FollowupEvalID"
  | "NextAllocation"
  | "RescheduleTracker"
  | "CreateIndex"
  | "ModifyIndex"
  | "CreateTime"
  | "ModifyTime"
> {
  readonly JobType: JobType;
  readonly TaskStates: Allocation["TaskStates"] | null;
  readonly AllocatedResources?: Allocation["AllocatedResources"];
}

/** The older spelling of `AllocatedResources`, which Nomad's CLI still reads. */
export interface FlatResources {
  readonly CPU: number;
  readonly Cores: number;
  readonly MemoryMB: number;
  readonly MemoryMaxMB: number;
  readonly DiskMB: number;
}

export interface AllocationView extends Omit<Allocation, "Metrics" | "Score"> {
  /** The version that it runs. */
  readonly Job: Job;
  readonly Metrics: PlacementMetrics & {
    readonly ScoreMetaData: readonly (NodeScore & { readonly NodeID: string })[];
  };
  readonly Resources: FlatResources;
  readonly TaskResources: Dictionary<FlatResources>;
}
