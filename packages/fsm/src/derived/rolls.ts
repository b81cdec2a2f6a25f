// Gives out the turns of rolling templates. They follow from the allocations as each entry leaves them, so no lost
// message or election can leak a turn or double one.
import { lookUp } from "@drover/base";
import {
  type Allocation,
  allocationIndex,
  asksForTurn,
  awaitsPromotion,
  type Halt,
  isSilent,
  isTerminal,
  type Job,
  jobKey,
  type JobRef,
  refTo,
  runsOnEveryNode,
  type TaskGroup,
} from "@drover/model";
import { instruct } from "../commands/allocations.js";
import type { Transaction } from "../commands/command.js";
import { currentJob, latestDeployment } from "../jobs.js";
import { rollKey } from "../tables/tables.js";

export function trackRolls(tx: Transaction): void {
  const stirred = new Map<string, JobRef>();
  const stir = (ref: JobRef | undefined): void => {
    if (ref) stirred.set(jobKey(ref), ref);
  };
  const isInRoll = (one: Allocation): boolean =>
    tx.allocations.hasAny("rolling") && tx.allocations.count("rolling", rollKey(one, one.TaskGroup)) > 0;
  // What this writes is no news to itself.
  for (const { before, after } of tx.allocations.changes.slice()) {
    if (!after) continue;
    const { Failure, Took } = after.Roll ?? {};
    if (Failure && (Took !== before?.Roll?.Took || !before?.Roll?.Failure)) halt(tx, after, Failure);
    if (after.Roll) endTurnIfOver(tx, after.ID);
    if (isInRoll(after) && mayEarnTurn(tx, before, tx.allocations.get(after.ID) ?? after)) stir(after);
  }
  if (!tx.allocations.hasAny("rolling")) return;
  for (const { after } of tx.jobs.changes) stir(after);
  for (const { after } of tx.deployments.changes) stir(after);
  for (const { before, after } of tx.nodes.changes)
    if (before && after && (before.Drain !== after.Drain || isSilent(before) !== isSilent(after)))
      for (const allocation of tx.allocations.by("node", after.ID).filter(isInRoll)) stir(allocation);
  for (const ref of stirred.values()) {
    const job = currentJob(tx, ref);
    if (job && !job.Stop) for (const group of job.TaskGroups) giveTurns(tx, job, group);
  }
}

/**
 * Giving turns looks at the whole group, so the reports that all its allocations make must not lead there. Each entry
 * gives out all that it can: if one that is as fit has been left waiting, there is none for a newcomer.
 */
function mayEarnTurn(tx: Transaction, before: Allocation | undefined, after: Allocation): boolean {
  if (before?.Turn && after.Turn) return false;
  if (!before || !isUp(tx, before) || !isUp(tx, after)) return true;
  if (asksForTurn(before) || !asksForTurn(after)) return false;
  const isAhead = (other: Allocation): boolean =>
    other.ModifyIndex < tx.index && isUp(tx, other) && (!other.Halt || !!after.Halt);
  return tx.allocations.every("rolling", rollKey(after, after.TaskGroup), (other) => !isAhead(other));
}

/** Each allocation of the group keeps the news, so it outlasts the one that failed. Later ones start on newer data. */
function halt(tx: Transaction, culprit: Allocation, { Version, Reason }: Halt): void {
  const Halt = { Version, Reason: `allocation ${culprit.ID.slice(0, 8)} did not become healthy: ${Reason}` };
  for (const one of tx.allocations.by("job", jobKey(culprit)))
    if (one.TaskGroup === culprit.TaskGroup && !isTerminal(one) && Version > (one.Halt?.Version ?? 0))
      instruct(tx, one, { Halt });
}

/** One that is out of reach still counts as down, until it is back or replaced. */
function endTurnIfOver(tx: Transaction, id: string): void {
  const allocation = tx.allocations.get(id);
  if (!allocation?.Turn) return;
  const { Turn, ...rest } = allocation;
  const isDone = rest.Roll?.Took === Turn.ID && rest.Roll.Condition !== "proving";
  if (isDone || isTerminal(rest) || rest.ClientStatus === "unknown") instruct(tx, rest, {});
}

function giveTurns(tx: Transaction, job: Job, group: TaskGroup): void {
  const involved = tx.allocations.by("rolling", rollKey(refTo(job), group.Name));
  const room = (group.Update?.MaxParallel ?? 0) - involved.filter(({ Turn }) => Turn).length;
  if (room <= 0) return;
  const asking = involved.filter((one) => !one.Turn && isPresent(tx, one)).sort(byLastTurn);
  if (asking.length === 0) return;
  const down = asking.filter(({ Roll }) => Roll?.Condition === "down");
  for (const one of [...down, ...thatCanBeSpared(tx, job, group, asking)].slice(0, room)) {
    const { Halt: _, ...rest } = one;
    instruct(tx, rest, { Turn: { ID: tx.index, IsRepair: down.includes(one) } });
  }
}

/** Otherwise data that keeps changing would reach only the first few. */
function byLastTurn(a: Allocation, b: Allocation): number {
  return (a.Roll?.Took ?? 0) - (b.Roll?.Took ?? 0) || allocationIndex(a.Name) - allocationIndex(b.Name);
}

/** Those that are up, as far as `max_parallel` allows with all that is down already, for whatever reason. */
function thatCanBeSpared(
  tx: Transaction,
  job: Job,
  group: TaskGroup,
  asking: readonly Allocation[],
): Allocation[] {
  if (isBeingDeployed(tx, job, group)) return [];
  const live = tx.allocations
    .by("job", jobKey(refTo(job)))
    .filter((one) => one.TaskGroup === group.Name && !isTerminal(one) && one.ClientStatus !== "unknown");
  const wanted = Math.max(live.length, runsOnEveryNode(job.Type) ? 0 : group.Count);
  const unavailable = wanted - live.filter((one) => isUp(tx, one)).length;
  // After a halt, what broke has to be well again before any more is risked.
  const isMended = unavailable === live.filter(({ Turn }) => Turn && !Turn.IsRepair).length;
  const spare = Math.max(0, (group.Update?.MaxParallel ?? 0) - unavailable);
  return asking.filter((one) => isUp(tx, one) && (isMended || !one.Halt)).slice(0, spare);
}

/** A deployment takes its next allocations on the very news that would let a roll take some, so they are kept for it. */
function isBeingDeployed(tx: Transaction, job: Job, { Name }: TaskGroup): boolean {
  const deployment = latestDeployment(tx, refTo(job));
  const own = deployment?.Status === "running" ? lookUp(deployment.TaskGroups, Name) : undefined;
  return own !== undefined && !awaitsPromotion(own) && own.HealthyAllocs < own.DesiredTotal;
}

/** One of an earlier version may have no rolling template, and so never say how it is. */
function isUp(tx: Transaction, allocation: Allocation): boolean {
  const { Roll, Turn, ClientStatus, DeploymentStatus } = allocation;
  if (Turn || ClientStatus !== "running" || isTerminal(allocation) || !isPresent(tx, allocation))
    return false;
  return Roll ? Roll.Condition === "up" : DeploymentStatus?.Healthy !== false;
}

/** Whether its node is heard from, and it is not about to leave. */
function isPresent(tx: Transaction, { NodeID, ClientStatus, DesiredTransition }: Allocation): boolean {
  const node = tx.nodes.get(NodeID);
  return !!node && !isSilent(node) && !node.Drain && ClientStatus !== "unknown" && !DesiredTransition.Migrate;
}
