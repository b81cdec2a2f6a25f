// What a group asks of a node, gathered from the job, the group and its tasks.
import { groupBy } from "@drover/base";
import {
  type Affinity,
  type Condition,
  type Device,
  hasNamespace,
  hostVolumesOf,
  isAboutOneNode,
  isOnlyRead,
  type Job,
  levelNeededBy,
  type Port,
  portRequestsOf,
  TaskGroup,
} from "@drover/model";
import type { CsiNeed } from "./volumes.js";

/** All that can be judged from a node's own row. Groups with equal needs share one shortlist. */
export interface Needs {
  readonly pool: string;
  readonly datacenters: readonly string[];
  readonly drivers: readonly string[];
  /** An older client would ignore what it does not know. */
  readonly featureLevel: number;
  readonly constraints: readonly Condition[];
  readonly affinities: readonly Affinity[];
  /** The first on each host network. */
  readonly ports: readonly Pick<Port, "Label" | "HostNetwork">[];
  /** Empty for the host's network. */
  readonly networkMode: string;
  readonly hostVolumes: readonly { readonly name: string; readonly isWritten: boolean }[];
  readonly csiVolumes: readonly CsiNeed[];
  readonly devices: readonly Device[];
}

/** What runs already has its CSI volumes, so they are given only for what is to be placed. */
export function needsOf(job: Job, group: TaskGroup, csiVolumes: readonly CsiNeed[] = []): Needs {
  const levels = [job, group, ...group.Tasks];
  const ports = portRequestsOf(group);
  return {
    pool: job.NodePool,
    datacenters: job.Datacenters,
    drivers: group.Tasks.map(({ Driver }) => Driver),
    featureLevel: levelNeededBy(TaskGroup, group).level,
    constraints: levels.flatMap(({ Constraints }) => Constraints).filter(isAboutOneNode),
    affinities: levels.flatMap(({ Affinities }) => Affinities),
    ports: [...groupBy(ports, (port) => port.HostNetwork)].map(([HostNetwork, [first]]) => ({
      Label: first?.Label ?? "",
      HostNetwork,
    })),
    networkMode: group.Networks.find(hasNamespace)?.Mode ?? "",
    hostVolumes: hostVolumesOf(group).map((one) => ({
      name: one.Source,
      isWritten: !isOnlyRead(one),
    })),
    csiVolumes,
    devices: group.Tasks.flatMap(({ Resources }) => Resources.Devices).filter(({ Count }) => Count > 0),
  };
}
