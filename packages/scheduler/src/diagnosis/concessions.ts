// What a job could give up to be placed, going by what kept it off the nodes.
import { quote } from "@drover/base";
import {
  type CauseKind,
  type Constraint,
  type Job,
  type JobPatch,
  leastDiskMB,
  runsOnEveryNode,
  type TaskGroup,
} from "@drover/model";
import type { Miss } from "./causes.js";

/** Of the tasks of a group, for each resource. */
const MOST_TASKS_SHRUNK = 3;

/** It can be made in degrees, from 0, which leaves the job as it is, to `most`. */
export interface Concession {
  /** The same for the same setting. */
  readonly key: string;
  readonly most: number;
  /** How much it hurts. Giving up the whole of a resource is 1. */
  readonly cost: (degree: number) => number;
  readonly describe: (degree: number) => string;
  readonly patch: (degree: number) => JobPatch[];
}

interface Trouble {
  readonly job: Job;
  readonly group: TaskGroup;
  /** The group's, in the job's JSON. */
  readonly path: string;
  /** Nearest first. */
  readonly misses: readonly Miss[];
  /** The nearest node with such a shortcoming. */
  readonly missing: (kind: CauseKind) => Miss | undefined;
}

type Source = (trouble: Trouble) => Concession[];

const RESOURCES = [
  { kind: "memory", field: "MemoryMB", least: 10 },
  { kind: "cpu", field: "CPU", least: 1 },
  { kind: "cores", field: "Cores", least: 1 },
] as const;

const resources: Source = ({ group, path, missing }) =>
  RESOURCES.filter(({ kind }) => missing(kind) ?? (kind === "cores" && missing("cpu"))).flatMap(
    ({ kind, field, least }) =>
      [...group.Tasks.entries()]
        .sort(([, a], [, b]) => b.Resources[field] - a.Resources[field])
        .slice(0, MOST_TASKS_SHRUNK)
        .map(([at, { Name, Resources }]) =>
          lowering(
            `${path}/Tasks/${at}/Resources/${field}`,
            `${kind} of task ${quote(Name)}`,
            Resources[field],
            least,
          ),
        ),
  );

const disk: Source = ({ group, path, missing }) => {
  const setting = `ephemeral_disk size of group ${quote(group.Name)}`;
  const { SizeMB } = group.EphemeralDisk;
  return missing("disk")
    ? [lowering(`${path}/EphemeralDisk/SizeMB`, setting, SizeMB, leastDiskMB(group))]
    : [];
};

const count: Source = ({ job, group, path }) => {
  if (runsOnEveryNode(job.Type)) return [];
  const least = Math.max(1, group.Scaling?.Min ?? 1);
  const fewer = lowering(`${path}/Count`, `count of group ${quote(group.Name)}`, group.Count, least);
  return [{ ...fewer, cost: (degree) => 0.5 + fewer.cost(degree) }];
};

const constraints: Source = ({ job, group, path, misses }) => {
  const seen = misses.flatMap(({ shortcomings }) => shortcomings);
  const broken = new Set<object | string>(
    seen.flatMap((one) => one.constraint ?? (one.Kind === "distinct" ? one.Wanted : [])),
  );
  const levels: [string, readonly Constraint[]][] = [
    ["", job.Constraints],
    [path, group.Constraints],
    ...group.Tasks.map((task, at): [string, readonly Constraint[]] => [
      `${path}/Tasks/${at}`,
      task.Constraints,
    ]),
  ];
  return levels.flatMap(([level, own]) =>
    own.flatMap((one, at) => {
      if (!broken.has(one) && !broken.has(one.Operand)) return [];
      const text =
        one.Operand === "distinct_hosts" ? one.Operand : `${one.LTarget} ${one.Operand} ${one.RTarget}`;
      return outright(0.6, `remove the constraint ${text.trimEnd()}`, {
        op: "remove",
        path: `${level}/Constraints/${at}`,
      });
    }),
  );
};

const staticPorts: Source = ({ group, path, missing }) =>
  (missing("port") ? (group.Networks[0]?.ReservedPorts ?? []) : []).map((port, at) =>
    outright(
      0.55,
      `make port ${quote(port.Label)} dynamic, in place of ${port.Value}`,
      { op: "remove", path: `${path}/Networks/0/ReservedPorts/${at}` },
      { op: "add", path: `${path}/Networks/0/DynamicPorts/-`, value: { ...port, Value: 0 } },
    ),
  );

const whereabouts: Source = ({ missing }) => {
  const [datacenter, pool] = [missing("datacenter")?.node.Datacenter, missing("node-pool")?.node.NodePool];
  const added = (value: string): Concession =>
    outright(0.7, `add ${quote(value)} to datacenters`, { op: "add", path: "/Datacenters/-", value });
  const moved = (value: string): Concession =>
    outright(0.9, `set node_pool to ${quote(value)}`, { op: "replace", path: "/NodePool", value });
  return [...(datacenter ? [added(datacenter)] : []), ...(pool ? [moved(pool)] : [])];
};

const sources = [resources, disk, staticPorts, constraints, whereabouts, count];

export function concessionsFor(job: Job, groupName: string, misses: readonly Miss[]): Concession[] {
  const at = job.TaskGroups.findIndex(({ Name }) => Name === groupName);
  const group = job.TaskGroups[at];
  if (!group) return [];
  const missing: Trouble["missing"] = (kind) =>
    misses.find((one) => one.shortcomings.some(({ Kind }) => Kind === kind));
  const trouble = { job, group, path: `/TaskGroups/${at}`, misses, missing };
  return sources.flatMap((source) => source(trouble)).filter(({ most }) => most > 0);
}

function lowering(path: string, setting: string, from: number, least: number): Concession {
  return {
    key: path,
    most: from - least,
    cost: (degree) => degree / from,
    describe: (degree) => `lower ${setting} from ${from} to ${from - degree}`,
    patch: (degree) => [{ op: "replace", path, value: from - degree }],
  };
}

function outright(cost: number, description: string, ...patch: [JobPatch, ...JobPatch[]]): Concession {
  return { key: patch[0].path, most: 1, cost: () => cost, describe: () => description, patch: () => patch };
}
