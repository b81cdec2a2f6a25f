// What nodes say of their own allocations. Sending the same again changes nothing.
import { DroverError, lookUp } from "@drover/base";
import {
  type Allocation,
  type AllocationHealth,
  type AllocationReport,
  isActive,
  isClientTerminal,
  isEqual,
  isSilent,
  isTerminal,
  isWindingDown,
  type Node,
  runsOnEveryNode,
  runsToCompletion,
  type TaskState,
} from "@drover/model";
import { followsNodes, versionOf } from "../jobs.js";
import { type Sharer, sharer } from "../sharing.js";
import { isBatch, verdict } from "./allocations.js";
import type { Transaction } from "./command.js";
import { evaluateEach } from "./evaluations.js";
import { recordHandles } from "./remote-tasks.js";

export interface NodeReports {
  readonly NodeID: string;
  readonly Allocations: readonly AllocationReport[];
}

type Silent = Pick<Node, "ID" | "Status">;

/** The feature level that brought `allocation.reportAll`. */
export const JOINT_REPORTS_LEVEL = 2;

export const reportCommands = {
  "allocation.report"(tx: Transaction, reports: NodeReports): null {
    const silent = record(tx, reports, sharer());
    if (silent) throw mustHeartbeat(silent);
    return null;
  },

  /** Takes those of many nodes, each at most once. Gives the nodes that it refused. */
  "allocation.reportAll"(tx: Transaction, { Nodes }: { readonly Nodes: readonly NodeReports[] }): Silent[] {
    const share = sharer();
    return Nodes.flatMap((reports) => record(tx, reports, share) ?? []);
  },
};

export function mustHeartbeat({ ID, Status }: Silent): DroverError {
  return new DroverError("conflict", `Node ${ID} is ${Status}: it must heartbeat before it reports.`);
}

/** Refuses a node that is silent: its allocations may be being marked lost or unknown, which would bury what it says. */
function record(tx: Transaction, { NodeID, Allocations }: NodeReports, share: Sharer): Silent | undefined {
  const node = tx.nodes.get(NodeID);
  if (node && isSilent(node)) return { ID: node.ID, Status: node.Status };
  const vacated: Allocation[] = [];
  const returned: Allocation[] = [];
  const woundDown: Allocation[] = [];
  for (const report of Allocations.map(share)) {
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
  return undefined;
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

/** What runs on every node has no other node to be tried on. */
function needsSuccessor(tx: Transaction, allocation: Allocation): boolean {
  const { Type } = versionOf(tx, allocation);
  if (allocation.ClientStatus === "complete") return !runsToCompletion(Type);
  return allocation.ClientStatus !== "failed" || !runsOnEveryNode(Type);
}
