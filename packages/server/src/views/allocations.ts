import type { AllocatedNetwork, AllocationStub, AllocationView, FlatResources } from "@drover/api";
import { mapValues } from "@drover/base";
import { type Tables, versionOf } from "@drover/fsm";
import {
  type AllocatedPort,
  type AllocatedTaskResources,
  type Allocation,
  groupOf,
  jobKey,
  type Network,
} from "@drover/model";
import { jobView } from "./jobs.js";

export function allocationStub(
  tables: Tables,
  allocation: Allocation,
  { resources = false, task_states = true } = {},
): AllocationStub {
  return {
    ID: allocation.ID,
    EvalID: allocation.EvalID,
    Name: allocation.Name,
    Namespace: allocation.Namespace,
    NodeID: allocation.NodeID,
    NodeName: allocation.NodeName,
    JobID: allocation.JobID,
    JobType: versionOf(tables, allocation).Type,
    JobVersion: allocation.JobVersion,
    TaskGroup: allocation.TaskGroup,
    AllocatedResources: resources ? allocation.AllocatedResources : undefined,
    DesiredStatus: allocation.DesiredStatus,
    DesiredDescription: allocation.DesiredDescription,
    DesiredTransition: allocation.DesiredTransition,
    ClientStatus: allocation.ClientStatus,
    ClientDescription: allocation.ClientDescription,
    TaskStates: task_states ? allocation.TaskStates : null,
    DeploymentStatus: allocation.DeploymentStatus,
    FollowupEvalID: allocation.FollowupEvalID,
    NextAllocation: allocation.NextAllocation,
    RescheduleTracker: allocation.RescheduleTracker,
    CreateIndex: allocation.CreateIndex,
    ModifyIndex: allocation.ModifyIndex,
    CreateTime: allocation.CreateTime,
    ModifyTime: allocation.ModifyTime,
  };
}

export function allocationView(tables: Tables, { Score, ...allocation }: Allocation): AllocationView {
  const { Tasks, Shared } = allocation.AllocatedResources;
  const job = versionOf(tables, allocation);
  const Networks =
    groupOf(job, allocation.TaskGroup)?.Networks.map((one) => filledIn(one, Shared.Ports)) ?? [];
  return {
    ...allocation,
    AllocatedResources: { Tasks, Shared: { ...Shared, Networks } },
    Job: jobView(job, tables.jobs.get(jobKey(allocation))),
    Metrics: { ...allocation.Metrics, ScoreMetaData: [{ NodeID: allocation.NodeID, ...Score }] },
    Resources: flatten(Object.values(Tasks), Shared.DiskMB),
    TaskResources: mapValues(Tasks, (task) => flatten([task], 0)),
  };
}

function filledIn(
  { Mode, ReservedPorts, DynamicPorts }: Network,
  ports: readonly AllocatedPort[],
): AllocatedNetwork {
  const valueOf = (label: string): number => ports.find(({ Label }) => Label === label)?.Value ?? 0;
  return {
    Mode,
    IP: ports[0]?.HostIP ?? "",
    ReservedPorts,
    DynamicPorts: DynamicPorts.map((port) => ({ ...port, Value: valueOf(port.Label) })),
  };
}

function flatten(tasks: readonly AllocatedTaskResources[], DiskMB: number): FlatResources {
  return {
    CPU: tasks.reduce((sum, { Cpu }) => sum + Cpu.CpuShares, 0),
    Cores: 0,
    MemoryMB: tasks.reduce((sum, { Memory }) => sum + Memory.MemoryMB, 0),
    MemoryMaxMB: 0,
    DiskMB,
  };
}
