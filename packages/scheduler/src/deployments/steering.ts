// What a running deployment needs next, judged from its counts, its allocations and the time.
import { fromTimestamp, lookUp, type UnixNanos, unixNanos } from "@drover/base";
import type { Allocation, Deployment } from "@drover/model";

export type Steering =
  | { readonly failure: string }
  | {
      /** Unhealthy members that have not yet been released for rescheduling. */
      readonly reschedule: readonly string[];
      /** When to look again if nothing changes. */
      readonly deadline: UnixNanos | undefined;
    };

export function steer(
  deployment: Deployment,
  members: () => readonly Allocation[],
  now: UnixNanos,
): Steering {
  const groups = Object.values(deployment.TaskGroups);
  const unhealthy = groups.some(({ UnhealthyAllocs }) => UnhealthyAllocs > 0)
    ? members().filter(({ DeploymentStatus }) => DeploymentStatus?.Healthy === false)
    : [];
  if (unhealthy.some(({ TaskGroup }) => lookUp(deployment.TaskGroups, TaskGroup)?.ProgressDeadline === 0))
    return { failure: "Failed due to unhealthy allocations" };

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
