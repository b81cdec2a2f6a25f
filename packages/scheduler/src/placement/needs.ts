// What a group asks of a node, gathered from the job, the group and its tasks.
import type { Affinity, AllocatedResources, Constraint, Job, TaskGroup } from "@drover/model";
import type { Condition } from "./conditions.js";
import type { Draft } from "./draft.js";
import type { Site } from "./occupancy.js";

/** All that can be judged from a node's own row. Groups with equal needs share one shortlist. */
export interface Needs {
  readonly pool: string;
  readonly datacenters: readonly string[];
  readonly drivers: readonly string[];
  readonly constraints: readonly Condition[];
  readonly affinities: readonly Affinity[];
}

export function needsOf(job: Job, group: TaskGroup): Needs {
  const levels = [job, group, ...group.Tasks];
  return {
    pool: job.NodePool,
    datacenters: job.Datacenters,
    drivers: group.Tasks.map(({ Driver }) => Driver),
    constraints: levels.flatMap(({ Constraints }) => Constraints).filter(isAboutOneNode),
    affinities: levels.flatMap(({ Affinities }) => Affinities),
  };
}

/** Counts the allocations on a node that this group's must not share it with. */
export function rivalsOf(job: Job, group: TaskGroup, draft: Draft): (site: Site) => number {
  const asks = ({ Constraints }: Job | TaskGroup): boolean =>
    Constraints.some(({ Operand, RTarget }) => Operand === "distinct_hosts" && RTarget !== "false");
  if (asks(job)) return (site) => draft.countAt(site);
  return asks(group) ? (site) => draft.countAt(site, group.Name) : () => 0;
}

/** Without ports, which depend on the node. */
export function resourcesOf({ Tasks, EphemeralDisk }: TaskGroup): AllocatedResources {
  const perTask = Tasks.map(
    ({ Name, Resources: { CPU, MemoryMB } }) =>
      [Name, { Cpu: { CpuShares: CPU }, Memory: { MemoryMB } }] as const,
  );
  return { Tasks: Object.fromEntries(perTask), Shared: { DiskMB: EphemeralDisk.SizeMB, Ports: [] } };
}

function isAboutOneNode(constraint: Constraint): constraint is Constraint & Condition {
  return constraint.Operand !== "distinct_hosts" && constraint.Operand !== "distinct_property";
}
