// What an active deployment needs next, judged from its counts, its allocations and the time.
import { fromTimestamp, lookUp, type UnixNanos } from "@drover/base";
import { healthyCanaries, specOf, type Tables } from "@drover/fsm";
import {
  type Allocation,
  awaitsPromotion,
  type Deployment,
  DEPLOYMENT_FAILURES,
  type DeploymentFailure,
  type DeploymentGroup,
  jobKey,
  promotesItself,
} from "@drover/model";
import { isEligible } from "../reconciler/reschedule.js";

export type Steering =
  | { readonly next: "fail"; readonly failure: DeploymentFailure }
  | { readonly next: "promote" }
  | {
      readonly next: "go-on";
      /** Unhealthy members that have not yet been released for rescheduling. */
      readonly reschedule: readonly string[];
      /** When to look again if nothing changes. */
      readonly deadline: UnixNanos | undefined;
    };

export function steer(tables: Tables, deployment: Deployment, now: UnixNanos): Steering {
  const groups = Object.entries(deployment.TaskGroups).map(([name, group]) => ({ name, ...group }));
  const isTroubled = groups.some(({ UnhealthyAllocs }) => UnhealthyAllocs > 0);
  const ailing = isTroubled ? tables.allocations.by("deployment", deployment.ID).filter(isAiling) : [];
  const reschedule = ailing.filter((one) => !one.DesiredTransition.Reschedule).map(({ ID }) => ID);
  // A pause holds back every decision, but what fails meanwhile is still replaced.
  if (deployment.Status === "paused") return { next: "go-on", reschedule, deadline: undefined };

  const hopeless = new Set(ailing.filter((one) => isHopeless(tables, one)).map(({ TaskGroup }) => TaskGroup));
  if (hopeless.size > 0)
    return { next: "fail", failure: { Reason: DEPLOYMENT_FAILURES.unhealthy, Groups: [...hopeless] } };

  const behind = groups.filter((group) => isBehind(tables, group));
  const isCanarying = groups.some(awaitsPromotion);
  if (isCanarying && promotesItself(groups) && !behind.some(awaitsPromotion)) return { next: "promote" };

  // With no group behind, it waits for a promotion, or else the last deadline bounds what is left to do.
  const deadline =
    behind.length > 0 ? deadlinesOf(behind).at(0) : isCanarying ? undefined : deadlinesOf(groups).at(-1);
  if (deadline === undefined || deadline > now) return { next: "go-on", reschedule, deadline };
  const Groups = (behind.length > 0 ? behind : groups).map(({ name }) => name);
  return { next: "fail", failure: { Reason: DEPLOYMENT_FAILURES.overdue, Groups } };
}

/** Whether a change lets the scheduler go further. With no `before`, what it has seen is not known. */
export function hasGained(before: Deployment | undefined, after: Deployment): boolean {
  return Object.entries(after.TaskGroups).some(
    ([name, { HealthyAllocs }]) => HealthyAllocs > (lookUp(before?.TaskGroups, name)?.HealthyAllocs ?? 0),
  );
}

/** Whether the scheduler has nothing left to do for it, until all are healthy or something goes wrong. */
export function onlyAwaitsHealth({ allocations }: Tables, deployment: Deployment): boolean {
  const groups = Object.values(deployment.TaskGroups);
  const isPlaced = (group: DeploymentGroup): boolean =>
    group.PlacedAllocs === group.DesiredTotal && group.UnhealthyAllocs === 0 && !awaitsPromotion(group);
  return (
    groups.every(isPlaced) &&
    groups.some(({ HealthyAllocs, DesiredTotal }) => HealthyAllocs < DesiredTotal) &&
    allocations.count("job", jobKey(deployment)) === allocations.count("deployment", deployment.ID)
  );
}

function isAiling({ DeploymentStatus, DesiredStatus, NextAllocation }: Allocation): boolean {
  return DeploymentStatus?.Healthy === false && DesiredStatus === "run" && NextAllocation === "";
}

function isHopeless(tables: Tables, allocation: Allocation): boolean {
  const { Update, ReschedulePolicy } = specOf(tables, allocation);
  return Update?.ProgressDeadline === 0 || !isEligible(allocation, ReschedulePolicy);
}

function isBehind(tables: Tables, group: DeploymentGroup): boolean {
  return awaitsPromotion(group)
    ? healthyCanaries(tables, group) < group.DesiredCanaries
    : group.HealthyAllocs < group.DesiredTotal;
}

/** Earliest first. */
function deadlinesOf(groups: readonly DeploymentGroup[]): UnixNanos[] {
  return groups
    .flatMap(({ RequireProgressBy }) => (RequireProgressBy ? fromTimestamp(RequireProgressBy) : []))
    .sort((a, b) => a - b);
}
