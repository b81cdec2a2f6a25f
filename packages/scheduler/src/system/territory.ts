// Which nodes a group of a system or sysbatch job belongs on.
import type { Tables } from "@drover/fsm";
import {
  type Allocation,
  isClientTerminal,
  isSilent,
  isTerminal,
  type Job,
  type Node,
  takesPlacements,
  type TaskGroup,
} from "@drover/model";
import { hasDistinctProperty } from "../placement/distinct.js";
import { needsOf } from "../placement/needs.js";
import type { NodeIndex } from "../placement/node-index.js";
import { csiNeedsOf } from "../placement/volumes.js";
import { suitsNode } from "../plans/verdicts.js";
import { isOfVersion } from "../reconciler/deployment.js";
import type { Territory } from "./situation.js";

export function territoryOf(
  job: Job,
  group: TaskGroup,
  { tables, nodes }: { tables: Tables; nodes: NodeIndex },
  surplus: ReadonlySet<string>,
): Omit<Territory, "crowding"> {
  const { candidates, metrics } = nodes.shortlist(needsOf(job, group, csiNeedsOf(tables, job, group, 0)));
  const keeps = keeperOf(job, group);
  return {
    open: candidates.map(({ site }) => site.room.node.ID).sort(),
    metrics,
    keeps(allocation) {
      const node = tables.nodes.get(allocation.NodeID);
      return node !== undefined && keeps(allocation, node) && !surplus.has(allocation.ID);
    },
  };
}

/**
 * Prepares to tell whether the scheduler may have work for a system job on one node. `own` are the job's
 * allocations there.
 */
export function hasWorkOn(job: Job, tables: Tables): (node: Node, own: readonly Allocation[]) => boolean {
  const groups = job.TaskGroups.filter(({ Count }) => Count > 0).map((group) => {
    const suits = suitsNode(needsOf(job, group, csiNeedsOf(tables, job, group, 0)));
    const keeps = keeperOf(job, group);
    // A holder whose value has changed may have made way for another node, or be one too many.
    const affectsOthers = hasDistinctProperty(job, group);
    return (node: Node, own: readonly Allocation[]): boolean => {
      const holder = own.find((one) => one.TaskGroup === group.Name && !isTerminal(one));
      if (holder && (affectsOthers || !keeps(holder, node))) return true;
      const isSeated = holder && isOfVersion(holder, job) && !holder.DesiredTransition.Migrate;
      return !isSeated && takesPlacements(node) && suits(node);
    };
  });
  return (node, own) =>
    isSilent(node) ? own.some((one) => !isClientTerminal(one)) : groups.some((hasWork) => hasWork(node, own));
}

/** A driver or device that is unwell for a while takes no new tasks, but what it runs is left to run. */
export function keeperOf(job: Job, group: TaskGroup): (allocation: Allocation, node: Node) => boolean {
  const needs = needsOf(job, group);
  const [suits, stillSuits] = [suitsNode(needs), suitsNode({ ...needs, drivers: [], devices: [] })];
  return (allocation, node) => (isOfVersion(allocation, job) ? stillSuits : suits)(node);
}
