import type { Dictionary, Duration, Timestamp, UnixNanos } from "@drover/base";
import type { JobVersionRef } from "../job/keys.js";
import { type Lifecycle, type Phase, runsDuring } from "../job/lifecycle.js";
import type { DNS } from "../job/network.js";
import type { AllocatedDevices } from "./device.js";
import type { NodeScore, PlacementMetrics, RunnerUp } from "./metrics.js";
import type { Halt, RollReport, Turn } from "./roll.js";
import type { Indexed } from "./row.js";
import { type ServiceListing, weightOf } from "./service.js";
import type { TaskState } from "./task-state.js";

export type DesiredStatus = "run" | "stop" | "evict";
export type ClientStatus = "pending" | "running" | "complete" | "failed" | "lost" | "unknown";

export interface AllocatedPort {
  readonly Label: string;
  readonly HostIP: string;
  readonly Value: number;
  readonly To: number;
  /** Only for a port that a task asks for in its own `resources`. */
  readonly Task?: string;
}

export interface AllocatedTaskResources {
  readonly Cpu: { readonly CpuShares: number; readonly ReservedCores: readonly number[] };
  /** `MemoryMaxMB` is 0 unless memory is oversubscribed, and -1 for no limit. */
  readonly Memory: { readonly MemoryMB: number; readonly MemoryMaxMB: number };
  readonly Devices: readonly AllocatedDevices[];
  /** Absent for a main task. */
  readonly Lifecycle?: Lifecycle;
}

export interface AllocatedResources {
  readonly Tasks: Dictionary<AllocatedTaskResources>;
  readonly Shared: { readonly DiskMB: number; readonly Ports: readonly AllocatedPort[] };
}

const PHASES: readonly Phase[] = ["prestart", "main", "poststop"];

/** What the tasks need at their busiest, since not all run at once. Cores of their own are held throughout. */
export function peakOf({ Tasks }: AllocatedResources): { cpuMhz: number; memoryMiB: number } {
  const tasks = Object.values(Tasks);
  const peak = { cpuMhz: 0, memoryMiB: 0 };
  for (const phase of PHASES) {
    let [cpuMhz, memoryMiB] = [0, 0];
    for (const task of tasks) {
      const runs = runsDuring(task, phase);
      if (runs || task.Cpu.ReservedCores.length > 0) cpuMhz += task.Cpu.CpuShares;
      if (runs) memoryMiB += task.Memory.MemoryMB;
    }
    peak.cpuMhz = Math.max(peak.cpuMhz, cpuMhz);
    peak.memoryMiB = Math.max(peak.memoryMiB, memoryMiB);
  }
  return peak;
}

/** An allocation's place in a network of its own. */
export interface NetworkStatus {
  readonly InterfaceName: string;
  readonly Address: string;
  readonly AddressIPv6: string;
  /** What the network's plugins suggest. */
  readonly DNS: DNS | null;
}

export interface DesiredTransition {
  readonly Migrate?: boolean;
  /** The node that its successor goes to, if that still can take it. */
  readonly MoveTo?: string;
  readonly Reschedule?: boolean;
  readonly ForceReschedule?: boolean;
  readonly NoShutdownDelay?: boolean;
}

export interface AllocationHealth {
  readonly Canary: boolean;
  /** Absent until it is decided. */
  readonly Healthy?: boolean;
  readonly Timestamp?: Timestamp;
}

export interface RescheduleEvent {
  readonly RescheduleTime: UnixNanos;
  readonly PrevAllocID: string;
  readonly PrevNodeID: string;
  readonly Delay: Duration;
}

export interface RescheduleTracker {
  /** Oldest first. */
  readonly Events: readonly RescheduleEvent[];
}

/** A client status that the servers, not the client, decided on. */
export interface AllocState {
  readonly Field: 0;
  readonly Value: ClientStatus;
  readonly Time: Timestamp;
}

/** What a client is told about an allocation. */
export interface Assignment extends JobVersionRef {
  readonly ID: string;
  /** As in `job.group[3]`. */
  readonly Name: string;
  readonly TaskGroup: string;
  readonly AllocatedResources: AllocatedResources;
  readonly DesiredStatus: DesiredStatus;
  readonly DesiredTransition?: Pick<DesiredTransition, "NoShutdownDelay">;
  readonly ClientStatus: ClientStatus;
  readonly DeploymentID: string;
  readonly DeploymentStatus: AllocationHealth | null;
  readonly PreviousAllocation: string;
  /** Other jobs' allocations whose room it was given. It starts once they have exited. */
  readonly PreemptedAllocations: readonly string[];
  /** Which listing the servers have. It is current only in a full list. */
  readonly Services?: Pick<ServiceListing, "Revision">;
  /** Likewise. */
  readonly Roll?: Pick<RollReport, "Revision">;
  /** Its leave to write its rolling templates' changes. */
  readonly Turn?: Turn;
  /** What last stopped its group's roll, until its own next turn. */
  readonly Halt?: Halt;
  readonly CreateIndex: number;
  /** When the servers last changed it; `ModifyIndex` also moves with the client's reports. */
  readonly AllocModifyIndex: number;
}

export interface Allocation extends Assignment, Indexed {
  readonly EvalID: string;
  readonly NodeID: string;
  readonly NodeName: string;
  readonly DesiredDescription: string;
  readonly DesiredTransition: DesiredTransition;
  readonly ClientDescription: string;
  readonly TaskStates: Dictionary<TaskState>;
  readonly NetworkStatus?: NetworkStatus;
  /** Until it has ended. */
  readonly Services?: ServiceListing;
  readonly Roll?: RollReport;
  readonly AllocStates: readonly AllocState[];
  readonly NextAllocation: string;
  /** The allocation that has taken its remote tasks. */
  readonly AdoptedBy?: string;
  readonly PreemptedByAllocation: string;
  readonly FollowupEvalID: string;
  readonly RescheduleTracker: RescheduleTracker | null;
  /** Shared by the allocations that were placed together. */
  readonly Metrics: PlacementMetrics;
  /** Why its node was chosen, and over which others. The API shows these two inside `Metrics`. */
  readonly Score: NodeScore;
  readonly RunnersUp: readonly RunnerUp[];
  readonly CreateTime: UnixNanos;
  readonly ModifyTime: UnixNanos;
}

/** The whole of what a client knows about an allocation; a later report replaces an earlier one. */
export interface AllocationReport {
  readonly ID: string;
  readonly ClientStatus: ClientStatus;
  readonly ClientDescription: string;
  readonly TaskStates: Dictionary<TaskState>;
  /** The deployment that `Healthy` is a verdict for. With none, it is judged under the `migrate` block. */
  readonly DeploymentID: string;
  readonly Healthy?: boolean;
  /** It is complete only because the servers had it stopped. */
  readonly Dismissed?: boolean;
  /** Leaving either out changes nothing. */
  readonly Services?: ServiceListing;
  readonly Roll?: RollReport;
  readonly NetworkStatus?: NetworkStatus;
}

/** Whether its tasks are gone for good, which is when its resources are free. */
export function isClientTerminal({ ClientStatus }: Pick<Assignment, "ClientStatus">): boolean {
  return ClientStatus === "complete" || ClientStatus === "failed" || ClientStatus === "lost";
}

/** Whether it has ended or has been told to. */
export function isTerminal(allocation: Pick<Assignment, "ClientStatus" | "DesiredStatus">): boolean {
  return allocation.DesiredStatus !== "run" || isClientTerminal(allocation);
}

/** Whether it has failed, and has been neither stopped nor replaced. */
export function awaitsReplacement({ ClientStatus, DesiredStatus, NextAllocation }: Allocation): boolean {
  return ClientStatus === "failed" && DesiredStatus === "run" && NextAllocation === "";
}

/** Whether the servers last called it unknown, and its client has since said otherwise. */
export function hasComeBack({ AllocStates, ClientStatus, DesiredStatus }: Allocation): boolean {
  if (AllocStates.at(-1)?.Value !== "unknown" || DesiredStatus !== "run") return false;
  return ClientStatus !== "unknown" && ClientStatus !== "lost";
}

/** Whether it was cut short. Tasks are also killed because the group's work is done. */
export function wasKilled({ TaskStates }: Allocation): boolean {
  return Object.values(TaskStates).some(({ Events }) => {
    const has = (type: string): boolean => Events.some(({ Type }) => Type === type);
    return has("Killed") && !has("Main Tasks Dead") && !has("Leader Task Dead");
  });
}

export function isCanary({ DeploymentStatus }: Pick<Assignment, "DeploymentStatus">): boolean {
  return DeploymentStatus?.Canary ?? false;
}

export function allocationName(jobId: string, groupName: string, index: number): string {
  // A template would give a tree of the pieces, at thrice the size.
  return [jobId, ".", groupName, "[", index, "]"].join("");
}

export function allocationIndex(name: string): number {
  return Number(name.slice(name.lastIndexOf("[") + 1, -1));
}

/** Roughly, in bytes. An event's details repeat its message. */
export function bulkOf({ TaskStates, Services }: AllocationReport): number {
  let bytes = 200;
  for (const { Events } of Object.values(TaskStates))
    for (const { DisplayMessage } of Events) bytes += 2 * DisplayMessage.length;
  for (const instance of Services?.Instances ?? []) bytes += weightOf(instance);
  return bytes;
}
