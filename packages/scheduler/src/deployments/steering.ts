// What a running deployment needs next, judged from its counts, its allocations and the time.
import { fromTimestamp, type UnixNanos, unixNanos } from "@drover/base";
import { type Tables, versionOf } from "@drover/fsm";
import { type Allocation, type Deployment, groupOf } from "@drover/model";
import { isEligible } from "../reconciler/reschedule.js";

export type Steering =
  | { readonly failure: string }
  | {
      /** Unhealthy members that have not yet been released for rescheduling. */
      readonly reschedule: readonly string[];
      /** When to look again if nothing changes. */
      readonly deadline: UnixNanos | undefined;
    };

export function steer(tables: Tables, deployment: Deployment, now: UnixNanos): Steering {
  const groups = Object.values(deployment.TaskGroups);
  const members = groups.some(({ UnhealthyAllocs }) => UnhealthyAllocs > 0)
    ? tables.allocations.by("deployment", deployment.ID)
    : [];
  const unhealthy = members.filter(
    (one) => one.DeploymentStatus?.Healthy === false && one.NextAllocation === "",
  );
  const isHopeless = (allocation: Allocation): boolean => {
    const group = groupOf(versionOf(tables, allocation), allocation.TaskGroup);
    return group?.Update?.ProgressDeadline === 0 || !isEligible(allocation, group?.ReschedulePolicy ?? null);
  };
  if (unhealthy.some(isHopeless)) return { failure: "Failed due to unhealthy allocations" };

  const deadlines = groups
    .filter(({ HealthyAllocs, DesiredTotal }) => HealthyAllocs < DesiredTotal)
    .flatMap(({ RequireProgressBy }) => (RequireProgressBy ? fromTimestamp(RequireProgressBy) : []));
  const deadline = deadlines.length > 0 ? unixNanos(Math.min(...deadlines)) : undefined;
  if (deadline !== undefined && deadline <= now) return { failure: "Failed due to progress deadline" };
  return {
    reschedule: unhealthy.filter((one) => !one.DesiredTransition.Reschedule).map(({ ID }) => ID),
    deadline,
  };
}

/** It moves whenever the scheduler may be able to go further. */
export function healthyCount({ TaskGroups }: Deployment): number {
  return Object.values(TaskGroups).reduce((sum, { HealthyAllocs }) => sum + HealthyAllocs, 0);
}
