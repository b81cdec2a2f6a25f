import type { Rights } from "@drover/acl";
import type {
  AllocationStub,
  HostVolumeStub,
  HostVolumeView,
  PluginJobs,
  PluginStub,
  PluginView,
  VolumeStub,
  VolumeView,
} from "@drover/api";
import { compareText, type Dictionary, groupBy, lookUp, mapValues } from "@drover/base";
import { holdersOf, pluginJobs, type Tables, usersOf } from "@drover/fsm";
import {
  type Allocation,
  type CsiInfo,
  type CsiPlugin,
  type CsiVolume,
  type DynamicHostVolume,
  isSchedulable,
  jobKey,
  keyOfVolume,
  type PluginRole,
  pluginsIn,
  refTo,
  rolesOf,
  runsOnEveryNode,
  type VolumeClaim,
  REDACTED,
} from "@drover/model";
import { allocationStub } from "../views/allocations.js";

type Sight = Pick<Rights, "inNamespace">;
type PluginJob = PluginJobs[string][string];

/** For the event stream, whose readers may not be allowed to read allocations. */
export const NO_ALLOCATIONS: Sight = { inNamespace: () => false };

export function pluginStub(tables: Tables, plugin: CsiPlugin): PluginStub {
  const { ID, Provider, ControllerRequired, ControllersHealthy, NodesHealthy, CreateIndex, ModifyIndex } =
    plugin;
  const expected = (role: PluginRole): number =>
    jobsOf(tables, ID, role).reduce((sum, job) => sum + job.Expected, 0);
  return {
    ID,
    Provider,
    ControllerRequired,
    ControllersHealthy,
    ControllersExpected: expected("controller"),
    NodesHealthy,
    NodesExpected: expected("node"),
    CreateIndex,
    ModifyIndex,
  };
}

export function pluginView(tables: Tables, plugin: CsiPlugin, sight: Sight): PluginView {
  const { ID, Version, CreateTime, ModifyTime } = plugin;
  const instances = tables.pluginInstances.by("plugin", ID);
  const infosOf = (role: PluginRole): Dictionary<CsiInfo> =>
    Object.fromEntries(
      instances.filter(({ Role }) => Role === role).map(({ NodeID, Info }) => [NodeID, Info]),
    );
  const shownJobs = (role: PluginRole): PluginJobs => {
    const shown = jobsOf(tables, ID, role).filter(({ Namespace }) =>
      sight.inNamespace(Namespace, "read-job"),
    );
    const byNamespace = Object.fromEntries(groupBy(shown, ({ Namespace }) => Namespace));
    return mapValues(byNamespace, (jobs) => Object.fromEntries(jobs.map((job) => [job.ID, job])));
  };
  return {
    Version,
    CreateTime,
    ModifyTime,
    Controllers: infosOf("controller"),
    Nodes: infosOf("node"),
    ControllerJobs: shownJobs("controller"),
    NodeJobs: shownJobs("node"),
    Allocations: stubsOf(
      tables,
      allocationsNamed(
        tables,
        instances.map(({ Info }) => Info.AllocID),
      ),
      sight,
    ),
    ...pluginStub(tables, plugin),
  };
}

function jobsOf(tables: Tables, pluginId: string, role: PluginRole): PluginJob[] {
  return pluginJobs(tables).flatMap((job) => {
    const groups = job.TaskGroups.filter((group) =>
      pluginsIn(group).some((config) => config.ID === pluginId && rolesOf(config).includes(role)),
    );
    if (groups.length === 0) return [];
    const counts = groups.map(({ Name, Count }) => {
      if (!runsOnEveryNode(job.Type)) return Count;
      const now = lookUp(tables.summaries.get(jobKey(refTo(job)))?.Summary, Name);
      return now ? now.Queued + now.Starting + now.Running : 0;
    });
    return { Namespace: job.Namespace, ID: job.ID, Expected: counts.reduce((sum, count) => sum + count) };
  });
}

export function volumeStub(tables: Tables, volume: CsiVolume): VolumeStub {
  const { ID, Name, Namespace, ExternalID, PluginID, Topologies } = volume;
  const holders = holdersOf(tables, { Namespace, VolumeID: ID });
  const CurrentReaders = holders.filter(({ IsReadOnly }) => IsReadOnly).length;
  const CurrentWriters = holders.length - CurrentReaders;
  return {
    ID,
    Name,
    Namespace,
    ExternalID,
    PluginID,
    Topologies,
    CurrentReaders,
    CurrentWriters,
    ...standingOf(tables, volume, holders),
  };
}

export function volumeView(tables: Tables, volume: CsiVolume, sight: Sight): VolumeView {
  const {
    Sealed: _sealed,
    FormerNodes: _former,
    DoomedUntil: _doom,
    FSType,
    HasMountFlags,
    ...shown
  } = volume;
  const claims = tables.volumeClaims.by("volume", keyOfVolume(volume));
  const holders = claims.filter(({ AllocationID }) => AllocationID !== "");
  const idsOf = (isReadOnly: boolean): Dictionary<null> =>
    Object.fromEntries(
      holders.filter((one) => one.IsReadOnly === isReadOnly).map((one) => [one.AllocationID, null]),
    );
  return {
    ...shown,
    ...standingOf(tables, volume, holders),
    ProviderVersion: tables.csiPlugins.get(volume.PluginID)?.Version ?? "",
    MountOptions: FSType || HasMountFlags ? { FSType, MountFlags: HasMountFlags ? [REDACTED] : [] } : null,
    Secrets: null,
    ReadAllocs: idsOf(true),
    WriteAllocs: idsOf(false),
    Allocations: stubsOf(
      tables,
      allocationsNamed(
        tables,
        holders.map(({ AllocationID }) => AllocationID),
      ),
      sight,
    ),
    Claims: claims.map(({ AllocationID, NodeID, ExternalNodeID, State, Problem }) => ({
      AllocationID,
      NodeID,
      ExternalNodeID,
      State,
      Problem,
    })),
  };
}

type Standing = Omit<
  VolumeStub,
  "ID" | "Name" | "Namespace" | "ExternalID" | "PluginID" | "Topologies" | `Current${string}`
>;

const NO_PLUGIN = {
  Provider: "",
  ControllerRequired: false,
  ControllersHealthy: 0,
  ControllersExpected: 0,
  NodesHealthy: 0,
  NodesExpected: 0,
};

function standingOf(tables: Tables, volume: CsiVolume, holders: readonly VolumeClaim[]): Standing {
  const { CreateIndex, ModifyIndex, CreateTime, ModifyTime } = volume;
  // An event can outlast its volume's plugin.
  const plugin = tables.csiPlugins.get(volume.PluginID);
  const { ID: _, ...health } = plugin ? pluginStub(tables, plugin) : { ID: "", ...NO_PLUGIN };
  const { AccessMode = "", AttachmentMode = "" } =
    holders.find(({ IsReadOnly }) => !IsReadOnly) ?? holders[0] ?? {};
  return {
    ...health,
    AccessMode,
    AttachmentMode,
    Schedulable: isSchedulable(plugin),
    ResourceExhausted: null,
    CreateIndex,
    ModifyIndex,
    CreateTime,
    ModifyTime,
  };
}

export function hostVolumeStub(volume: DynamicHostVolume): HostVolumeStub {
  const { ID, Name, Namespace, PluginID, NodeID, NodePool, CapacityBytes, State } = volume;
  const { CreateIndex, ModifyIndex, CreateTime, ModifyTime } = volume;
  return {
    ID,
    Name,
    Namespace,
    PluginID,
    NodeID,
    NodePool,
    CapacityBytes,
    State,
    CreateIndex,
    ModifyIndex,
    CreateTime,
    ModifyTime,
  };
}

export function hostVolumeView(tables: Tables, volume: DynamicHostVolume, sight: Sight): HostVolumeView {
  return { Allocations: stubsOf(tables, usersOf(tables, volume), sight), ...volume };
}

function allocationsNamed(tables: Tables, ids: readonly string[]): Allocation[] {
  return [...new Set(ids)].flatMap((id) => tables.allocations.get(id) ?? []);
}

/** Newest first. */
function stubsOf(tables: Tables, allocations: readonly Allocation[], sight: Sight): AllocationStub[] {
  return allocations
    .filter(({ Namespace }) => sight.inNamespace(Namespace, "read-job"))
    .sort((a, b) => b.CreateIndex - a.CreateIndex || compareText(a.ID, b.ID))
    .map((one) => allocationStub(tables, one));
}
