import { DroverError, lookUp, toTimestamp } from "@drover/base";
import {
  type Allocation,
  type AllocationHealth,
  type AllocationReport,
  BEING_MIGRATED,
  type DesiredTransition,
  isActive,
  isClientTerminal,
  isEqual,
  isSilent,
  isTerminal,
  isWindingDown,
  registrationKey,
  runsOnEveryNode,
  runsToCompletion,
  serviceIdOf,
  type ServiceRegistration,
  type TaskState,
} from "@drover/model";
import { requireHome } from "../admission.js";
import { currentJob, followsNodes, versionOf } from "../jobs.js";
import type { Transaction } from "./command.js";
import { evaluate, evaluateEach } from "./evaluations.js";
import { recordHandles } from "./remote-tasks.js";

interface Reports {
  readonly NodeID: string;
  readonly Allocations: readonly AllocationReport[];
}

interface Stop extends Pick<DesiredTransition, "NoShutdownDelay" | "Reschedule"> {
  readonly ID: string;
}

export const allocationCommands = {
  /** Takes what a node says of its own allocations. Sending the same again changes nothing. */
  "allocation.report"(tx: Transaction, { NodeID, Allocations }: Reports): null {
    const node = tx.nodes.get(NodeID);
    // Its allocations may be being marked lost or unknown, which would bury what it says now.
    if (node && isSilent(node))
      throw new DroverError(
        "conflict",
        `Node ${NodeID} is ${node.Status}: it must heartbeat before it reports.`,
      );
    const vacated: Allocation[] = [];
    const returned: Allocation[] = [];
    const woundDown: Allocation[] = [];
    for (const report of Allocations) {
      const before = tx.allocations.get(report.ID);
      if (before?.NodeID !== NodeID) continue;
      const after = withRoll(tx, withListing(tx, withReport(tx, before, report), report), report);
      if (after === before) continue;
      tx.allocations.put(after);
      recordHandles(tx, after);
      if (before.ClientStatus === "unknown") returned.push(after);
      else if (!isTerminal(before) && isTerminal(after) && needsSuccessor(tx, after)) vacated.push(after);
      else if (isWindingDown(before) && isClientTerminal(after) && isBatch(tx, after)) woundDown.push(after);
    }
    const reunited = returned.filter((one) => !followsNodes(tx, one));
    evaluateEach(tx, reunited, "reconnect", { NodeID });
    evaluateEach(tx, vacated, "alloc-failure");
    evaluateEach(tx, woundDown, node?.Drain ? "node-drain" : "alloc-stop");
    return null;
  },

  /** The service returns with the allocation's next listing, if it is still in that. */
  "allocation.unlist"(tx: Transaction, service: Pick<ServiceRegistration, "Namespace" | "ID">): null {
    const allocation = tx.allocations.get(tx.services.get(registrationKey(service))?.AllocID ?? "");
    if (!allocation?.Services) throw new DroverError("not-found", "service registration not found");
    const { Revision, Instances } = allocation.Services;
    const Services = {
      Revision,
      Instances: Instances.filter((one) => serviceIdOf(allocation, one) !== service.ID),
    };
    tx.allocations.put({ ...allocation, Services, ModifyIndex: tx.index, ModifyTime: tx.now });
    return null;
  },

  /** Has it replaced. One that has ended stays as it ended. */
  "allocation.stop"(tx: Transaction, { ID, ...marks }: Stop): { readonly EvalID: string } {
    const allocation = tx.allocations.get(ID);
    if (!allocation) throw new DroverError("not-found", "allocation not found");
    const job = currentJob(tx, allocation);
    if (job && isClientTerminal(allocation)) requireHome(tx, job);
    if (!isTerminal(allocation)) displace(tx, allocation, marks);
    else if (marks.NoShutdownDelay && !isClientTerminal(allocation))
      mark(tx, allocation, { NoShutdownDelay: true });
    return { EvalID: evaluate(tx, allocation, "alloc-stop").ID };
  },
};

/**
 * Marks it to migrate. The scheduler would stop and replace it in one plan, so work that may yet finish by itself is
 * stopped here, and its job is evaluated once it has ended.
 */
export function displace(tx: Transaction, allocation: Allocation, marks: DesiredTransition = {}): void {
  instruct(tx, allocation, {
    DesiredTransition: { ...allocation.DesiredTransition, ...marks, Migrate: true },
    ...(isBatch(tx, allocation) && { DesiredStatus: "stop", DesiredDescription: BEING_MIGRATED }),
  });
}

export function mark(tx: Transaction, allocation: Allocation, marks: DesiredTransition): void {
  instruct(tx, allocation, { DesiredTransition: { ...allocation.DesiredTransition, ...marks } });
}

/** Changes what the servers decide about an allocation, so that its client hears of it. */
export function instruct(tx: Transaction, allocation: Allocation, changes: Partial<Allocation>): void {
  const { index, now } = tx;
  tx.allocations.put({
    ...allocation,
    ...changes,
    AllocModifyIndex: index,
    ModifyIndex: index,
    ModifyTime: now,
  });
}

function withReport(tx: Transaction, allocation: Allocation, report: AllocationReport): Allocation {
  if (isOlder(report, allocation)) return allocation;
  // An end is final. A lost allocation's client may still come back and tell what became of its tasks.
  const hasEnded = isClientTerminal(allocation);
  if (hasEnded && allocation.ClientStatus !== "lost") return allocation;
  const { ClientStatus, ClientDescription } = hasEnded ? allocation : statusIn(report, allocation);
  const { TaskStates, NetworkStatus } = report;
  const DeploymentStatus = healthAfter(tx, allocation, report, ClientStatus);
  const isRepeat =
    ClientStatus === allocation.ClientStatus &&
    DeploymentStatus === allocation.DeploymentStatus &&
    isEqual(TaskStates, allocation.TaskStates) &&
    (!NetworkStatus || isEqual(NetworkStatus, allocation.NetworkStatus));
  if (isRepeat) return allocation;
  return {
    ...(NetworkStatus ? { ...allocation, NetworkStatus } : allocation),
    ClientStatus,
    ClientDescription,
    TaskStates,
    DeploymentStatus,
    ModifyIndex: tx.index,
    ModifyTime: tx.now,
  };
}

/** It has an order of its own: a change of health is no event of a task. */
function withListing(tx: Transaction, allocation: Allocation, { Services }: AllocationReport): Allocation {
  if (isClientTerminal(allocation)) {
    if (!allocation.Services) return allocation;
    const { Services: _, ...rest } = allocation;
    return rest;
  }
  if (!Services || Services.Revision <= (allocation.Services?.Revision ?? 0)) return allocation;
  return { ...allocation, Services, ModifyIndex: tx.index, ModifyTime: tx.now };
}

/** It too has an order of its own. It counts even once the allocation has ended, since that may be its verdict. */
function withRoll(tx: Transaction, allocation: Allocation, { Roll }: AllocationReport): Allocation {
  if (!Roll || Roll.Revision <= (allocation.Roll?.Revision ?? 0)) return allocation;
  return { ...allocation, Roll, ModifyIndex: tx.index, ModifyTime: tx.now };
}

/** After a restore, work may be wanted that was cut short since the backup. Being lost, it is replaced. */
function statusIn(
  report: AllocationReport,
  { DesiredStatus }: Allocation,
): Pick<Allocation, "ClientStatus" | "ClientDescription"> {
  if (!report.Dismissed || DesiredStatus !== "run") return report;
  return { ClientStatus: "lost", ClientDescription: "Stopped before a snapshot was restored" };
}

/** A report can be overtaken by one that went through another server. A task's events never go back in time. */
function isOlder(report: AllocationReport, { TaskStates: known }: Allocation): boolean {
  const timeOf = (task: TaskState | undefined): number => task?.Events.at(-1)?.Time ?? 0;
  const lacksNews = ([name, task]: [string, TaskState]): boolean =>
    timeOf(lookUp(report.TaskStates, name)) < timeOf(task);
  return !isClientTerminal(report) && Object.entries(known).some(lacksNews);
}

/**
 * A client's verdict does not replace an operator's. A member that fails while its deployment goes on is
 * unhealthy whatever it was, or the rollout would take more old allocations down beside it.
 */
function healthAfter(
  tx: Transaction,
  { DeploymentID, DeploymentStatus: known, DesiredStatus }: Allocation,
  report: AllocationReport,
  status: Allocation["ClientStatus"],
): AllocationHealth | null {
  const bereaved = status === "failed" && DesiredStatus === "run" && tx.deployments.get(DeploymentID);
  const reported = report.DeploymentID === DeploymentID ? report.Healthy : undefined;
  const Healthy = bereaved && isActive(bereaved) ? false : (known?.Healthy ?? reported);
  return Healthy === undefined || Healthy === known?.Healthy ? known : verdict(tx, known, Healthy);
}

export function verdict(tx: Transaction, known: AllocationHealth | null, Healthy: boolean): AllocationHealth {
  return { Canary: known?.Canary ?? false, Healthy, Timestamp: toTimestamp(tx.now) };
}

/** What runs on every node has no other node to be tried on. */
function needsSuccessor(tx: Transaction, allocation: Allocation): boolean {
  const { Type } = versionOf(tx, allocation);
  if (allocation.ClientStatus === "complete") return !runsToCompletion(Type);
  return allocation.ClientStatus !== "failed" || !runsOnEveryNode(Type);
}

export function isBatch(tx: Transaction, allocation: Allocation): boolean {
  return runsToCompletion(versionOf(tx, allocation).Type);
}
