import { toTimestamp } from "@drover/base";
import {
  type Allocation,
  type AllocationHealth,
  type AllocationReport,
  isClientTerminal,
  isEqual,
  isTerminal,
  runsToCompletion,
} from "@drover/model";
import { versionOf } from "../jobs.js";
import type { Transaction } from "./command.js";
import { evaluateEach } from "./evaluations.js";

interface Reports {
  readonly NodeID: string;
  readonly Allocations: readonly AllocationReport[];
}

export const allocationCommands = {
  /** Takes what a node says of its own allocations. Sending the same again changes nothing. */
  "allocation.report"(tx: Transaction, { NodeID, Allocations }: Reports): null {
    const vacated: Allocation[] = [];
    for (const report of Allocations) {
      const before = tx.allocations.get(report.ID);
      if (before?.NodeID !== NodeID) continue;
      const after = withReport(tx, before, report);
      if (after === before) continue;
      tx.allocations.put(after);
      if (!isTerminal(before) && isTerminal(after) && !didItsWork(tx, after)) vacated.push(after);
    }
    evaluateEach(tx, vacated, "alloc-failure");
    return null;
  },
};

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
  // An end is final, except that a lost allocation's client may come back and tell how it really ended.
  const isNews =
    allocation.ClientStatus === "lost" ? isClientTerminal(report) : !isClientTerminal(allocation);
  if (!isNews) return allocation;
  const { ClientStatus, ClientDescription, TaskStates } = report;
  const DeploymentStatus = healthAfter(tx, allocation, report);
  const isRepeat =
    ClientStatus === allocation.ClientStatus &&
    DeploymentStatus === allocation.DeploymentStatus &&
    isEqual(TaskStates, allocation.TaskStates);
  if (isRepeat) return allocation;
  return {
    ...allocation,
    ClientStatus,
    ClientDescription,
    TaskStates,
    DeploymentStatus,
    ModifyIndex: tx.index,
    ModifyTime: tx.now,
  };
}

function healthAfter(
  tx: Transaction,
  { DeploymentID, DeploymentStatus: known }: Allocation,
  { Healthy, DeploymentID: judgedFor }: AllocationReport,
): AllocationHealth | null {
  const applies = DeploymentID !== "" && judgedFor === DeploymentID;
  if (!applies || Healthy === undefined || Healthy === known?.Healthy) return known;
  return { Canary: known?.Canary ?? false, Healthy, Timestamp: toTimestamp(tx.now) };
}

function didItsWork(tx: Transaction, allocation: Allocation): boolean {
  return allocation.ClientStatus === "complete" && runsToCompletion(versionOf(tx, allocation).Type);
}
