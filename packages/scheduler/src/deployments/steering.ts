// What a running deployment needs next, judged from its counts, its allocations and the time.
import { fromTimestamp, type UnixNanos } from "@drover/base";
import { type Tables, versionOf } from "@drover/fsm";
import {
  type Allocation,
  awaitsReplacement,
  type Deployment,
  type DeploymentGroup,
  groupOf,
} from "@drover/model";
import { isEligible } from "../reconciler/reschedule.js";

export type Steering =
  | { readonly failure: string }
  | {
      /** Unhealthy or failed members that have not yet been released for rescheduling. */
      readonly reschedule: readonly string[];
      /** When to look again if nothing changes. */
      readonly deadline: UnixNanos | undefined;
    };

/** `mayHaveFailures` says that a member may have failed after it was healthy, which its counts do not show. */
export function steer(
  tables: Tables,
  deployment: Deployment,
  now: UnixNanos,
  mayHaveFailures: boolean,
): Steering {
  const groups = Object.values(deployment.TaskGroups);
  const isTroubled = mayHaveFailures || groups.some(({ UnhealthyAllocs }) => UnhealthyAllocs > 0);
  const members = isTroubled ? tables.allocations.by("deployment", deployment.ID) : [];
  const unhealthy = members.filter(
    (one) => one.DeploymentStatus?.Healthy === false && one.NextAllocation === "",
  );
  if (unhealthy.some((one) => isHopeless(tables, one)))
    return { failure: "Failed due to unhealthy allocations" };

  const deadline = deadlineOf(groups);
  if (deadline !== undefined && deadline <= now) return { failure: "Failed due to progress deadline" };
  const ailing = [...new Set([...unhealthy, ...members.filter(awaitsReplacement)])];
  return {
    reschedule: ailing.filter((one) => !one.DesiredTransition.Reschedule).map(({ ID }) => ID),
    deadline,
  };
}

function isHopeless(tables: Tables, allocation: Allocation): boolean {
  const group = groupOf(versionOf(tables, allocation), allocation.TaskGroup);
  return group?.Update?.ProgressDeadline === 0 || !isEligible(allocation, group?.ReschedulePolicy ?? null);
}

/** Once every group has had enough healthy allocations, the last deadline still bounds what is left to do. */
function deadlineOf(groups: readonly DeploymentGroup[]): UnixNanos | undefined {
  const behind = groups.filter(({ HealthyAllocs, DesiredTotal }) => HealthyAllocs < DesiredTotal);
  const deadlines = (behind.length > 0 ? behind : groups)
    .flatMap(({ RequireProgressBy }) => (RequireProgressBy ? fromTimestamp(RequireProgressBy) : []))
    .sort((a, b) => a - b);
  return deadlines.at(behind.length > 0 ? 0 : -1);
}

/** It moves whenever the scheduler may be able to go further. */
export function healthyCount({ TaskGroups }: Deployment): number {
  return Object.values(TaskGroups).reduce((sum, { HealthyAllocs }) => sum + HealthyAllocs, 0);
}
