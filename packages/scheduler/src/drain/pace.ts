// Which of a service's allocations may leave their draining nodes now. It looks at the whole group and keeps
// nothing in memory, so `max_parallel` holds across all drains and all leaders.
import { compareText, groupBy, lookUp } from "@drover/base";
import { currentJob, latestDeployment, specOf, type Tables } from "@drover/fsm";
import {
  type Allocation,
  allocationIndex,
  awaitsPromotion,
  awaitsReplacement,
  deadlineOf,
  isActive,
  isCanary,
  isSilent,
  isTerminal,
  type Job,
  jobKey,
  type JobRef,
  refTo,
  runsPlugins,
  type TaskGroup,
} from "@drover/model";
import { isOfVersion } from "../reconciler/deployment.js";
import { lacksSuccessor } from "../reconciler/safeguards/holds.js";
import { isEvictable } from "./survey.js";

export interface Pacing {
  readonly now: readonly Allocation[];
  /** Whether none is left that could get its turn later. */
  readonly isOver: boolean;
}

interface Leaver {
  readonly allocation: Allocation;
  readonly deadline: number;
  readonly drainStart: string;
}

export function paceMigrations(tables: Tables, ref: JobRef): Pacing {
  const job = currentJob(tables, ref);
  if (job?.Type !== "service" || runsPlugins(job)) return { now: [], isOver: true };
  const all = tables.allocations.by("job", jobKey(ref));
  // What the job no longer wants is the scheduler's to stop.
  const wanted = job.Stop ? [] : all.filter(({ JobCreateIndex }) => JobCreateIndex === job.CreateIndex);
  const byGroup = groupBy(wanted, ({ TaskGroup }) => TaskGroup);
  return {
    now: job.TaskGroups.flatMap((group) => paceGroup(tables, job, group, byGroup.get(group.Name) ?? [])),
    isOver: !all.some((one) => !isTerminal(one) && tables.nodes.get(one.NodeID)?.Drain),
  };
}

function paceGroup(tables: Tables, job: Job, group: TaskGroup, own: readonly Allocation[]): Allocation[] {
  const leavers = inLeavingOrder(tables, own);
  if (!group.Migrate?.MaxParallel || leavers.length === 0) return [];

  const allowance = migrationsAllowed(tables, job, group, own);
  // Moving one that serves nobody takes nothing down.
  const isIdle = (one: Allocation): boolean =>
    isSuperseded(one) || (one.ClientStatus === "pending" && !countsAsUp(tables, one));
  // One that is unknown may be the only copy that its group allows, so it stays until the deadline.
  const busy = leavers.filter((one) => !isIdle(one) && one.ClientStatus !== "unknown");
  return [...leavers.filter(isIdle), ...busy.slice(0, allowance)];
}

/** How many more of a group's allocations, which are `own`, may be taken down to move them. */
export function migrationsAllowed(
  tables: Tables,
  job: Job,
  group: TaskGroup,
  own: readonly Allocation[],
): number {
  return Math.max(0, (group.Migrate?.MaxParallel ?? 0) - countDown(tables, job, group, own));
}

/** The most urgent drain is served first, and then the oldest, so that nodes come free one after another. */
function inLeavingOrder(tables: Tables, own: readonly Allocation[]): Allocation[] {
  const leavers = own.flatMap((allocation): Leaver[] => {
    const node = tables.nodes.get(allocation.NodeID);
    if (!node?.DrainStrategy || !isEvictable(allocation, node)) return [];
    return [
      { allocation, deadline: deadlineOf(node.DrainStrategy), drainStart: node.DrainStrategy.StartedAt },
    ];
  });
  const inOrder = (a: Leaver, b: Leaver): number =>
    (a.deadline === b.deadline ? 0 : a.deadline - b.deadline) ||
    compareText(a.drainStart, b.drainStart) ||
    allocationIndex(a.allocation.Name) - allocationIndex(b.allocation.Name);
  return leavers.sort(inOrder).map(({ allocation }) => allocation);
}

/** How much of `max_parallel` is taken, for whatever reason. */
function countDown(tables: Tables, job: Job, group: TaskGroup, own: readonly Allocation[]): number {
  const live = own.filter((one) => !isTerminal(one));
  const up = new Set(live.filter((one) => countsAsUp(tables, one)));
  const unsettled = live.filter((one) => !up.has(one) && !isCanary(one) && !isSuperseded(one));
  const marked = unsettled.filter(({ DesiredTransition }) => DesiredTransition.Migrate);
  const outdated = [...up].filter((one) => !isOfVersion(one, job));
  return Math.max(
    slotsToFill(tables, job, group, own) - [...up].filter((one) => !isCanary(one)).length,
    // A surplus would hide these from the count above.
    unsettled.length,
    marked.length + Math.min(outdated.length, rolloutShare(tables, job, group)),
  );
}

/** A group that is held does not fill the slots that its new version added. */
function slotsToFill(tables: Tables, job: Job, group: TaskGroup, own: readonly Allocation[]): number {
  if (!isHeld(tables, job, group)) return group.Count;
  const seated = own.filter(
    (one) => !isCanary(one) && (!isTerminal(one) || awaitsReplacement(one) || lacksSuccessor(one)),
  );
  return Math.min(group.Count, new Set(seated.map(({ Name }) => Name)).size);
}

function isHeld(tables: Tables, job: Job, { Name }: TaskGroup): boolean {
  const deployment = latestDeployment(tables, refTo(job));
  if (!deployment || !isOfVersion(deployment, job) || deployment.Status === "successful") return false;
  return deployment.Status !== "running" || awaitsPromotion(lookUp(deployment.TaskGroups, Name));
}

/** A rollout takes its next allocations on the very news that would let a drain take some, so they are kept for it. */
function rolloutShare(tables: Tables, job: Job, group: TaskGroup): number {
  const findsNoNode = tables.evaluations
    .by("openForJob", jobKey(refTo(job)))
    .some(({ FailedTGAllocs }) => lookUp(FailedTGAllocs, group.Name));
  return isHeld(tables, job, group) || findsNoNode ? 0 : (group.Update?.MaxParallel ?? 0);
}

/** Whether it serves, or there is no use in waiting for it to. */
function countsAsUp(tables: Tables, allocation: Allocation): boolean {
  const { ClientStatus, DeploymentID, DeploymentStatus, DesiredTransition, NodeID } = allocation;
  const node = tables.nodes.get(NodeID);
  if (!node || isSilent(node) || ClientStatus === "unknown" || DesiredTransition.Migrate) return false;
  if (allocation.Turn && !allocation.Turn.IsRepair) return false;
  const { Tasks, Update } = specOf(tables, allocation);
  // A restart ends in a run or in a failure, unless the policy lets it go on for ever.
  if (DeploymentStatus?.Healthy)
    return ClientStatus === "running" || Tasks.some(({ RestartPolicy }) => RestartPolicy.Mode === "delay");
  const deployment = tables.deployments.get(DeploymentID);
  if (deployment && isActive(deployment)) return false;
  const awaitsOperator = DeploymentID !== "" && Update?.HealthCheck === "manual";
  return DeploymentStatus?.Healthy === false || (awaitsOperator && ClientStatus === "running");
}

/** It is out of reach, and another runs in its place. */
function isSuperseded({ ClientStatus, NextAllocation }: Allocation): boolean {
  return ClientStatus === "unknown" && NextAllocation !== "";
}
