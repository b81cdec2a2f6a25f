// Holds updates and drains to `max_parallel`, going only by the allocations' own records of why they were replaced.
// An allocation that fails after it was judged is not their doing, so these remember who has been.
import { groupBy } from "@drover/base";
import { isOfSystemJob, specOf, type Tables } from "@drover/fsm";
import { type Allocation, deadlineOf, type Deployment, isActive, isCanary, isTerminal } from "@drover/model";
import type { Invariants } from "../replicas.js";

export function paceLimits(): Invariants<Tables> {
  return {
    "no update takes more than max_parallel down": updateLimit(),
    "no drains take more than max_parallel down": drainLimit(),
  };
}

function updateLimit(): (tables: Tables) => string[] {
  const proven = new Set<string>();
  /** Whether the deployment took this slot down, and nothing has been healthy there since. */
  const isDownFor = (deployment: Deployment, member: Allocation, tables: Tables): boolean => {
    const previous = tables.allocations.get(member.PreviousAllocation);
    if (!previous || member.CreateIndex < deployment.CreateIndex) return false;
    if (proven.has(member.ID) || hasReturned(member)) return false;
    return previous.DesiredDescription.includes("being updated") || isDownFor(deployment, previous, tables);
  };
  return (tables) =>
    [...tables.deployments.scan()].filter(isActive).flatMap((deployment) => {
      const members = tables.allocations.by("deployment", deployment.ID);
      for (const { ID, DeploymentStatus } of members) if (DeploymentStatus?.Healthy) proven.add(ID);
      const down = members.filter(
        (one) => !isOfSystemJob(tables, one) && holdsSlot(one) && isDownFor(deployment, one, tables),
      );
      return overLimit(down, (one) => specOf(tables, one).Update?.MaxParallel);
    });
}

function drainLimit(): (tables: Tables) => string[] {
  const [judged, marked, paced] = [new Set<string>(), new Set<string>(), new Set<string>()];
  /** Whether a drain took this slot down before its deadline, and nothing has been judged there since. */
  const isDown = (allocation: Allocation | undefined, tables: Tables): boolean => {
    if (!allocation || paced.has(allocation.ID)) return allocation !== undefined;
    if (judged.has(allocation.ID) || hasReturned(allocation)) return false;
    return isDown(tables.allocations.get(allocation.PreviousAllocation), tables);
  };
  return (tables) => {
    const live = [...tables.allocations.scan()].filter((one) => !isTerminal(one));
    for (const { ID, DeploymentStatus } of live) if (DeploymentStatus?.Healthy !== undefined) judged.add(ID);
    // A restore can take a mark back.
    for (const { ID, DesiredTransition } of live)
      if (!DesiredTransition.Migrate) for (const known of [marked, paced]) known.delete(ID);
    const leavers = live.filter(({ ID, DesiredTransition }) => DesiredTransition.Migrate && !marked.has(ID));
    for (const { ID } of leavers) marked.add(ID);
    // One that was replaced while away holds no slot, though it may report before its mark is committed.
    const early = leavers.filter(
      (one) => one.ClientStatus === "running" && holdsSlot(one) && !isCanary(one) && isPaced(one, tables),
    );
    for (const { ID } of early) paced.add(ID);
    const down = live.filter(
      (one) => early.some(({ JobID }) => JobID === one.JobID) && holdsSlot(one) && isDown(one, tables),
    );
    return overLimit(down, (one) => specOf(tables, one).Migrate?.MaxParallel);
  };
}

/** Whether a drain marked it before its deadline. Users stop allocations without the shutdown delay. */
function isPaced({ NodeID, ModifyTime, DesiredTransition }: Allocation, { nodes }: Tables): boolean {
  const strategy = nodes.get(NodeID)?.DrainStrategy;
  return strategy && !DesiredTransition.NoShutdownDelay ? ModifyTime < deadlineOf(strategy) : false;
}

function overLimit(down: Allocation[], limitOf: (allocation: Allocation) => number | undefined): string[] {
  return [...groupBy(down, ({ JobID, TaskGroup }) => `${JobID}/${TaskGroup}`).values()]
    .filter((own) => own.every((one) => own.length > (limitOf(one) ?? Infinity)))
    .map((own) => `${own.map(({ ID }) => ID).join(", ")} are`);
}

function holdsSlot({ DesiredStatus, NextAllocation }: Allocation): boolean {
  return DesiredStatus === "run" && NextAllocation === "";
}

/** While it was away, its replacement may have been healthy. */
function hasReturned({ AllocStates }: Allocation): boolean {
  return AllocStates.some(({ Value }) => Value !== "unknown" && Value !== "lost");
}
