import type { Directory } from "@drover/api";
import { type Tables, versionOf } from "@drover/fsm";
import { type Allocation, groupOf } from "@drover/model";

/** What it tells never changes while a row exists, so no query is woken for it. */
export function directoryOf(tables: Tables): Directory {
  const { allocations, evaluations, deployments, scalingPolicies } = tables;
  return {
    namespaceOf: (kind, id) =>
      kind === "scalingPolicy"
        ? scalingPolicies.peek(id)?.Target.Namespace
        : { allocation: allocations, evaluation: evaluations, deployment: deployments }[kind].peek(id)
            ?.Namespace,
    driverOf(allocationId, task) {
      const allocation = allocations.peek(allocationId);
      const group = allocation && groupOf(versionOf(tables, allocation), allocation.TaskGroup);
      return group?.Tasks.find(({ Name }) => Name === task)?.Driver;
    },
    isSucceededOn(allocationId, nodeId) {
      const inherits = (one: Allocation): boolean =>
        one.PreviousAllocation === allocationId &&
        groupOf(versionOf(tables, one), one.TaskGroup)?.EphemeralDisk.Migrate === true;
      return allocations.by("node", nodeId).some(inherits);
    },
  };
}
