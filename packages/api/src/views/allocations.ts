import type { Dictionary } from "@drover/base";
import type { Allocation, Job, JobType, Network, PlacementMetrics, RunnerUp } from "@drover/model";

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
  | "PreemptedAllocations"
  | "PreemptedByAllocation"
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

/** The group's network with its ports filled in: an older spelling of `Ports`, which Nomad's CLI still reads. */
export interface AllocatedNetwork extends Pick<Network, "Mode" | "ReservedPorts" | "DynamicPorts"> {
  readonly IP: string;
}

export interface AllocationView extends Omit<Allocation, "Metrics" | "Score" | "RunnersUp" | "Services"> {
  readonly AllocatedResources: Allocation["AllocatedResources"] & {
    readonly Shared: { readonly Networks: readonly AllocatedNetwork[] };
  };
  /** The version that it runs. */
  readonly Job: Job;
  readonly Metrics: PlacementMetrics & {
    readonly ScoreMetaData: readonly RunnerUp[];
  };
  readonly Resources: FlatResources;
  readonly TaskResources: Dictionary<FlatResources>;
}
