// A deployment's counts follow from what an entry did to its allocations.
import { after as later, groupBy, mapValues, toTimestamp, type UnixNanos } from "@drover/base";
import { type Allocation, type DeploymentGoal, type DeploymentGroup, isActive } from "@drover/model";
import type { Transaction } from "../commands/command.js";

/** An allocation, and what it was in the same deployment before; undefined if it has just joined. */
type Step = readonly [was: Allocation | undefined, is: Allocation];

export function trackDeployments(tx: Transaction): void {
  const steps: Step[] = [];
  for (const { before, after } of tx.allocations.changes) {
    if (!after || after.DeploymentID === "") continue;
    const was = before?.DeploymentID === after.DeploymentID ? before : undefined;
    if (!was || was.DeploymentStatus !== after.DeploymentStatus) steps.push([was, after]);
  }
  for (const [id, own] of groupBy(steps, ([, is]) => is.DeploymentID)) {
    const deployment = tx.deployments.get(id);
    if (!deployment || !isActive(deployment)) continue;
    const byGroup = groupBy(own, ([, is]) => is.TaskGroup);
    const TaskGroups = mapValues(deployment.TaskGroups, (group, name) =>
      advance(group, byGroup.get(name) ?? [], tx.now),
    );
    tx.deployments.put({ ...deployment, TaskGroups, ModifyIndex: tx.index, ModifyTime: tx.now });
  }
}

export function progressDue(
  { ProgressDeadline }: DeploymentGoal,
  now: UnixNanos,
): Pick<DeploymentGroup, "RequireProgressBy"> {
  return ProgressDeadline > 0 ? { RequireProgressBy: toTimestamp(later(now, ProgressDeadline)) } : {};
}

function advance(group: DeploymentGroup, steps: readonly Step[], now: UnixNanos): DeploymentGroup {
  const joined = steps.filter(([was]) => !was).map(([, is]) => is);
  const gain = (verdict: boolean): number =>
    steps.filter(([, is]) => is.DeploymentStatus?.Healthy === verdict).length -
    steps.filter(([was]) => was?.DeploymentStatus?.Healthy === verdict).length;
  const canaries = joined.filter((allocation) => allocation.DeploymentStatus?.Canary).map(({ ID }) => ID);
  const newlyHealthy = gain(true);
  return {
    ...group,
    PlacedAllocs: group.PlacedAllocs + joined.length,
    PlacedCanaries: [...group.PlacedCanaries, ...canaries],
    HealthyAllocs: group.HealthyAllocs + newlyHealthy,
    UnhealthyAllocs: group.UnhealthyAllocs + gain(false),
    ...(newlyHealthy > 0 && progressDue(group, now)),
  };
}
