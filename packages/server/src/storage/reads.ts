import { ALL_NAMESPACES } from "@drover/api";
import type { Tables } from "@drover/fsm";
import { type CsiVolume, type DynamicHostVolume, keyOfVolume, volumeKey } from "@drover/model";
import { catalogs } from "../lists/catalogs.js";
import { page } from "../lists/listing.js";
import { found, type ReadHandlers, type Under } from "../operations/reading.js";
import { hostVolumeStub, hostVolumeView, pluginStub, pluginView, volumeStub, volumeView } from "./views.js";

export const volumeReads: ReadHandlers<Under<"plugins" | "volumes" | "hostVolumes">> = {
  "plugins.list": (tables, { params }, { rights }) =>
    page(tables, rights, catalogs.csiPlugins, params, (plugin) => pluginStub(tables, plugin)),

  "plugins.read": (tables, { params }, { rights }) =>
    pluginView(tables, found(tables.csiPlugins.get(params.id), "plugin"), rights),

  "volumes.list"(tables, { params }, { rights }) {
    const among = params.node_id ? claimedOn(tables, params.node_id) : undefined;
    const query = { ...params, among, where: { PluginID: params.plugin_id } };
    return page(tables, rights, catalogs.csiVolumes, query, (volume) => volumeStub(tables, volume));
  },

  "volumes.read"(tables, { params: { namespace: Namespace, id: ID } }, { rights }) {
    return volumeView(tables, found(tables.csiVolumes.get(keyOfVolume({ Namespace, ID })), "volume"), rights);
  },

  "hostVolumes.list"(
    tables,
    { params: { prefix, node_id: NodeID, node_pool: NodePool, ...params } },
    { rights },
  ) {
    const among = prefix ? startingWith(tables, params.namespace, prefix) : undefined;
    return page(
      tables,
      rights,
      catalogs.hostVolumes,
      { ...params, among, where: { NodeID, NodePool } },
      hostVolumeStub,
    );
  },

  "hostVolumes.read"(tables, { params }, { rights }) {
    const volume = tables.hostVolumes.get(params.id);
    return hostVolumeView(
      tables,
      found(volume?.Namespace === params.namespace ? volume : undefined, "volume"),
      rights,
    );
  },
};

function claimedOn(tables: Tables, nodeId: string): CsiVolume[] {
  const keys = new Set(tables.volumeClaims.by("node", nodeId).map(volumeKey));
  return [...keys].flatMap((key) => tables.csiVolumes.get(key) ?? []);
}

function startingWith({ hostVolumes }: Tables, namespace: string, prefix: string): DynamicHostVolume[] {
  const all = namespace === ALL_NAMESPACES ? [...hostVolumes.scan()] : hostVolumes.by("namespace", namespace);
  return all.filter(({ ID, Name }) => ID.startsWith(prefix) || Name.startsWith(prefix));
}
