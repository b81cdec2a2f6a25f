import type { AllocatedNetwork, AllocationStub, AllocationView, FlatResources } from "@drover/api";
import { mapValues } from "@drover/base";
import { type Tables, versionOf } from "@drover/fsm";
import {
  type AllocatedPort,
  type AllocatedTaskResources,
  type Allocation,
  groupOf,
  type Job,
  jobKey,
  type Network,
  peakOf,
  type RunnerUp,
} from "@drover/model";
import { jobView } from "./jobs.js";

export function allocationStub(
  tables: Tables,
  allocation: Allocation,
  { resources = false, task_states = true } = {},
  { Type } = versionOf(tables, allocation),
): AllocationStub {
  return {
    ID: allocation.ID,
    EvalID: allocation.EvalID,
    Name: allocation.Name,
    Namespace: allocation.Namespace,
    NodeID: allocation.NodeID,
    NodeName: allocation.NodeName,
    JobID: allocation.JobID,
    JobType: Type,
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
    PreemptedAllocations: allocation.PreemptedAllocations,
    PreemptedByAllocation: allocation.PreemptedByAllocation,
    RescheduleTracker: allocation.RescheduleTracker,
    CreateIndex: allocation.CreateIndex,
    ModifyIndex: allocation.ModifyIndex,
    CreateTime: allocation.CreateTime,
    ModifyTime: allocation.ModifyTime,
  };
}

/** For a long list, in which neighbours mostly run the same version. */
export function allocationStubber(
  tables: Tables,
  shown: { readonly resources: boolean; readonly task_states: boolean },
): (allocation: Allocation) => AllocationStub {
  let job: Job | undefined;
  return (allocation) => {
    const { JobID, JobCreateIndex, JobVersion, Namespace } = allocation;
    const isSame =
      job?.CreateIndex === JobCreateIndex &&
      job.Version === JobVersion &&
      job.ID === JobID &&
      job.Namespace === Namespace;
    if (!isSame) job = versionOf(tables, allocation);
    return allocationStub(tables, allocation, shown, job);
  };
}

export function allocationView(tables: Tables, allocation: Allocation): AllocationView {
  const job = versionOf(tables, allocation);
  return { Job: jobView(job, tables.jobs.get(jobKey(allocation))), ...allocationDetails(allocation, job) };
}

/** An event can outlive its allocation, and so the version that it ran. */
export function allocationDetails(
  { Score, RunnersUp, Services: _listing, ...allocation }: Allocation,
  job: Job | undefined,
): Omit<AllocationView, "Job"> {
  const { Tasks, Shared } = allocation.AllocatedResources;
  const { cpuMhz, memoryMiB } = peakOf(allocation.AllocatedResources);
  const group = job && groupOf(job, allocation.TaskGroup);
  const Networks = group?.Networks.map((one) => filledIn(one, Shared.Ports)) ?? [];
  return {
    ...allocation,
    AllocatedResources: { Tasks, Shared: { ...Shared, Networks } },
    Metrics: {
      ...allocation.Metrics,
      ScoreMetaData: [{ NodeID: allocation.NodeID, ...Score }, ...RunnersUp].map(withUsualScores),
    },
    Resources: { ...flatten(Object.values(Tasks), Shared.DiskMB), CPU: cpuMhz, MemoryMB: memoryMiB },
    TaskResources: mapValues(Tasks, (task) => flatten([task], 0)),
  };
}

/** Nomad shows these as 0 where they do not apply. */
function withUsualScores(node: RunnerUp): RunnerUp {
  return {
    ...node,
    Scores: { "job-anti-affinity": 0, "node-reschedule-penalty": 0, "node-affinity": 0, ...node.Scores },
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
    Cores: tasks.reduce((sum, { Cpu }) => sum + Cpu.ReservedCores.length, 0),
    MemoryMB: tasks.reduce((sum, { Memory }) => sum + Memory.MemoryMB, 0),
    MemoryMaxMB: tasks.reduce((sum, { Memory }) => sum + Math.max(0, Memory.MemoryMaxMB), 0),
    DiskMB,
  };
}
