// Says what to place, stop and update so that a service or batch job gets what it asks for. It picks
// no nodes, and judges each group alone.
import { groupBy } from "@drover/base";
import { type Allocation, isTerminal } from "@drover/model";
import { cancellation, currentDeployment, newDeployment, success } from "./deployment.js";
import { reconcileGroup } from "./group.js";
import type { GroupChanges, Reconciliation, Situation } from "./situation.js";
import { isLost, lost, notNeeded } from "./stops.js";

export function reconcile(situation: Situation): Reconciliation {
  const { job } = situation;
  const current = currentDeployment(situation);
  const allocations = groupBy(situation.allocations, ({ TaskGroup }) => TaskGroup);
  const specs = new Map(job?.TaskGroups.map((group) => [group.Name, group]));

  const groups = [...new Set([...specs.keys(), ...allocations.keys()])].map((name) => {
    const group = specs.get(name);
    const own = allocations.get(name) ?? [];
    if (!job || job.Stop || !group) return stopAll(name, own, situation);
    return reconcileGroup({ group, current, ...situation, job, allocations: own });
  });
  return {
    groups,
    deploymentUpdates: [...cancellation(situation, current), ...success(current, groups)],
    newDeployment: current ? undefined : newDeployment(groups),
    currentDeployment: current,
  };
}

function stopAll(name: string, allocations: readonly Allocation[], situation: Situation): GroupChanges {
  const stops = allocations
    .filter((allocation) => !isTerminal(allocation))
    .map((allocation) => (isLost(allocation, situation) ? lost(allocation) : notNeeded(allocation)));
  return {
    name,
    stops,
    wanted: [],
    inPlace: [],
    destructive: [],
    bookings: [],
    counts: {
      Ignore: 0,
      Place: 0,
      Migrate: 0,
      Stop: stops.length,
      Canary: 0,
      InPlaceUpdate: 0,
      DestructiveUpdate: 0,
    },
    goal: undefined,
    isSettled: true,
  };
}
