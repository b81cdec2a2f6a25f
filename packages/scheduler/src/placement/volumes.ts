// What volumes say about where an allocation can run. Tools know Nomad's words for each reason.
import { lookUp, quote } from "@drover/base";
import { holdersOf, type Tables } from "@drover/fsm";
import {
  allocationIndex,
  canShare,
  csiVolumesOf,
  type DynamicHostVolume,
  flawOfUse,
  groupOf,
  hostVolumesOf,
  isClientTerminal,
  isEqual,
  isOnlyRead,
  isReaderOnly,
  isSchedulable,
  isZero,
  type Job,
  jobKey,
  jobVersionKey,
  type Node,
  refTo,
  type TaskGroup,
  type Topology,
  type Volume,
  volumeKey,
} from "@drover/model";
import type { Draft } from "./draft.js";
import type { Occupancy, Site } from "./occupancy.js";

/** It has no volume's ID, so that allocations with volumes of their own share a shortlist. */
export interface CsiNeed {
  /** Why no node will do. */
  readonly obstacle?: string;
  readonly pluginId: string;
  readonly topologies: readonly Topology[];
}

/** The job's own claims are no obstacle: an allocation waits on its node for its predecessor's. */
export function csiNeedsOf(tables: Tables, job: Job, group: TaskGroup, index: number): CsiNeed[] {
  return csiVolumesOf(group, index).map((wish) => {
    const ref = { Namespace: job.Namespace, VolumeID: wish.VolumeID };
    const volume = tables.csiVolumes.get(volumeKey(ref));
    if (!volume) return { obstacle: `missing CSI Volume ${wish.VolumeID}`, pluginId: "", topologies: [] };
    const { ID, PluginID, RequestedCapabilities } = volume;
    const need = { pluginId: PluginID, topologies: volume.Topologies };
    const rivals = holdersOf(tables, ref).filter(({ JobID }) => JobID !== job.ID);
    const plugin = tables.csiPlugins.get(PluginID);
    // With no node that has the plugin, each says so for itself.
    const flaw =
      plugin?.NodesHealthy && !isSchedulable(plugin)
        ? `is unschedulable: CSI plugin ${PluginID} has no healthy controller`
        : !canShare(RequestedCapabilities, [...rivals, wish]) &&
          (flawOfUse(RequestedCapabilities, wish) ??
            `has exhausted its available ${wish.IsReadOnly ? "reader" : "writer"} claims`);
    return flaw ? { obstacle: `CSI volume ${ID} ${flaw}`, ...need } : need;
  });
}

export function objectionOfPlugin(
  { obstacle, pluginId, topologies }: CsiNeed,
  node: Node,
): string | undefined {
  if (obstacle) return obstacle;
  const info = lookUp(node.CSINodePlugins, pluginId);
  if (!info?.Healthy)
    return `CSI plugin ${pluginId} is ${info ? "unhealthy on" : "missing from"} client ${node.ID}`;
  const own = info.NodeInfo?.AccessibleTopology;
  const isInReach = topologies.length === 0 || topologies.some((one) => isEqual(one, own));
  return isInReach ? undefined : "did not meet topology requirement";
}

export function isAboutVolumes(reason: string): boolean {
  return /^(missing CSI|CSI |did not meet topology|missing compatible host)/.test(reason);
}

interface Tenant {
  readonly namespace: string;
  readonly group: TaskGroup;
  readonly index: number;
}

interface Ground {
  readonly tables: Tables;
  readonly nodes: Occupancy;
  readonly draft: Draft;
}

/** Prepares to judge what depends on a node's other allocations. Undefined for a group with no volumes. */
export function volumeSharing(
  job: Job,
  group: TaskGroup,
  needs: readonly CsiNeed[],
  ground: Ground,
): ((site: Site) => string | undefined) | undefined {
  if (isZero(group.Volumes)) return undefined;
  const { tables } = ground;
  const newcomer = { namespace: job.Namespace, group, index: 0 };
  const plugins = [...new Set(needs.map(({ pluginId }) => pluginId))];
  return (site) => {
    const { node } = site.room;
    const neighbours = (): Tenant[] => tenantsAt(site, job, ground);
    for (const volume of hostVolumesOf(group)) {
      const flaw = flawOfHostVolume(tables, node, job.Namespace, volume, neighbours);
      if (flaw) return `missing compatible host volumes: ${quote(volume.Source)} ${flaw}`;
    }
    const full = plugins.find((id) => {
      const limit = lookUp(node.CSINodePlugins, id)?.NodeInfo?.MaxVolumes;
      return limit && countVolumes(tables, id, [...neighbours(), newcomer]) > limit;
    });
    return full && `CSI plugin ${full} has the maximum number of volumes on client ${node.ID}`;
  };
}

/** The job's own are those of the draft. Others count from when they are planned until they have exited. */
function tenantsAt(site: Site, job: Job, { tables, nodes, draft }: Ground): Tenant[] {
  const { ID } = site.room.node;
  const present = tables.allocations.by("node", ID).filter((one) => !isClientTerminal(one));
  const others = [...present, ...nodes.arrivalsOn(ID)].filter((one) => jobKey(one) !== jobKey(refTo(job)));
  return [
    ...others.flatMap((one) => {
      const version = tables.jobVersions.get(jobVersionKey(one));
      const group = version && groupOf(version, one.TaskGroup);
      return group ? { namespace: one.Namespace, group, index: allocationIndex(one.Name) } : [];
    }),
    ...job.TaskGroups.flatMap((group) =>
      Array.from({ length: draft.countAt(site, group.Name) }, () => ({
        namespace: job.Namespace,
        group,
        index: 0,
      })),
    ),
  ];
}

/** The draft does not know which allocation has which index, so a volume of one's own always counts as one more. */
function countVolumes(tables: Tables, pluginId: string, tenants: readonly Tenant[]): number {
  const shared = new Set<string>();
  let own = 0;
  for (const { namespace: Namespace, group, index } of tenants)
    for (const { VolumeID, IsOwn } of csiVolumesOf(group, index)) {
      const key = volumeKey({ Namespace, VolumeID });
      if ((tables.csiVolumes.get(key)?.PluginID ?? pluginId) !== pluginId) continue;
      if (IsOwn) own++;
      else shared.add(key);
    }
  return own + shared.size;
}

/** Ends the sentence "The volume ...". */
function flawOfHostVolume(
  tables: Tables,
  node: Node,
  namespace: string,
  wanted: Volume,
  neighbours: () => Tenant[],
): string | undefined {
  const id = lookUp(node.HostVolumes, wanted.Source)?.ID;
  const dynamic = id ? tables.hostVolumes.get(id) : undefined;
  if (id && dynamic?.Namespace !== namespace) return "is not there";
  if (dynamic && dynamic.State !== "ready") return `is ${dynamic.State}`;
  const mode = modeOf(wanted, dynamic);
  const modes: readonly string[] | undefined = dynamic?.RequestedCapabilities.map(
    ({ AccessMode }) => AccessMode,
  );
  if (isOnlyRead(wanted)) return undefined;
  if (modes && !modes.includes(mode)) return `cannot be used as ${mode}`;
  if (isReaderOnly(mode)) return "is read-only";
  const writers = neighbours()
    .flatMap(({ group }) => hostVolumesOf(group))
    .filter((one) => one.Source === wanted.Source && !isOnlyRead(one));
  const isContested =
    writers.length > 0 &&
    [wanted, ...writers].some((one) => modeOf(one, dynamic) === "single-node-single-writer");
  return isContested ? "has a writer already" : undefined;
}

function modeOf({ AccessMode }: Volume, dynamic: DynamicHostVolume | undefined): string {
  const modes = dynamic?.RequestedCapabilities.map((one) => one.AccessMode) ?? [];
  return AccessMode || (modes.find((mode) => !isReaderOnly(mode)) ?? modes[0] ?? "");
}
