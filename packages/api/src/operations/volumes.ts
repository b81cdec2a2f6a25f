// CSI plugins, their volumes and snapshots, and dynamic host volumes.
import { type Dictionary, DroverError, quote } from "@drover/base";
import {
  block,
  bool,
  CsiVolumeSpec,
  type ExternalVolume,
  HostVolumeSpec,
  many,
  one,
  serverOwned,
  string,
  stringMap,
} from "@drover/model";
import { STORAGE_CONSULTATION_MS } from "../consultation.js";
import { blocking, envelope, json, listing, namespaced, type Operation, requestBody } from "../operation.js";
import { choice, count, flag, type Param, required, text } from "../params.js";
import type { Receipt } from "../views/jobs.js";
import type {
  HostVolumeStub,
  HostVolumeView,
  PluginStub,
  PluginView,
  SnapshotView,
  VolumeStub,
  VolumeView,
} from "../views/volumes.js";

/** They override a volume's own, key by key. */
const secrets: Param<Dictionary<string>> = {
  header: "X-Nomad-CSI-Secrets",
  read(sent) {
    const pairs = (sent ? sent.split(",") : []).map((pair) => /^([^=]+)=(.*)$/s.exec(pair)?.slice(1));
    return pairs.every((pair) => pair !== undefined)
      ? Object.fromEntries(pairs as [string, string][])
      : undefined;
  },
  write: (given) =>
    Object.entries(given as Dictionary<string>)
      .map(([key, value]) => {
        if (!/[,=]/.test(key) && !/[,\p{Cc}]/u.test(key + value)) return `${key}=${value}`;
        throw new DroverError(
          "invalid",
          `The secret ${quote(key)} has a comma or a control character, which its header cannot carry.`,
        );
      })
      .join(),
  expects: "key=value pairs, with commas between",
};

const ofVolume = { ...namespaced, id: required() };
const ofPlugin = { ...namespaced, plugin_id: required() };
const pluginPages = { ...ofPlugin, per_page: count(0), next_token: text() };
/** For Sentinel, which drover lacks. There is nothing to override. */
const overriding = { PolicyOverride: bool(), ...envelope };
const withPlugin = {
  alsoNeeds: (): "plugin:read" => "plugin:read",
  consults: STORAGE_CONSULTATION_MS,
} as const;

const changesVolume = {
  ...withPlugin,
  kind: "write",
  permission: "namespace:csi-write-volume",
  returns: json<Receipt>(),
} as const;

const addsVolumes = {
  ...withPlugin,
  kind: "write",
  permission: "volume:csi-write-volume",
  params: ofVolume,
  body: requestBody({ Volumes: many(CsiVolumeSpec, { most: 100 }).required(), ...overriding }),
  returns: json<Receipt & { readonly Volumes: readonly VolumeView[]; readonly Warnings: string }>(),
} as const;

const asksPlugin = { ...withPlugin, kind: "server", permission: "namespace:csi-list-volume" } as const;

const addsHostVolume = {
  kind: "write",
  params: namespaced,
  body: requestBody({ Volume: one(HostVolumeSpec).required(), ...overriding }),
  returns: json<Receipt & { readonly Volume: HostVolumeView; readonly Warnings: string }>(),
} as const;

const SnapshotSpec = block("snapshot", {
  SourceVolumeID: string().required().hcl("SourceVolumeID"),
  /** By default, the volume's. */
  PluginID: string(),
  /** By default, one is made up. */
  Name: string(),
  Secrets: stringMap({ isVerbatim: true }),
  Parameters: stringMap(),
  ...serverOwned("ID", "ExternalSourceVolumeID", "SizeBytes", "CreateTime", "IsReady"),
});

export const volumeOperations = {
  "plugins.list": {
    kind: "read",
    route: "GET /v1/plugins",
    permission: "plugin:list",
    params: { ...blocking, ...listing, type: choice(["csi"], "csi") },
    returns: json<PluginStub[]>(),
  },
  "plugins.read": {
    kind: "read",
    route: "GET /v1/plugin/csi/*id",
    permission: "plugin:read",
    params: { ...blocking, id: required() },
    returns: json<PluginView>(),
  },

  "volumes.list": {
    kind: "read",
    route: "GET /v1/volumes",
    permission: "namespace:csi-list-volume",
    params: {
      ...blocking,
      ...namespaced,
      ...listing,
      type: choice(["csi"], "csi"),
      node_id: text(),
      plugin_id: text(),
    },
    returns: json<VolumeStub[]>(),
  },
  "volumes.read": {
    kind: "read",
    route: "GET /v1/volume/csi/*id",
    permission: "namespace:csi-read-volume",
    params: { ...blocking, ...ofVolume },
    returns: json<VolumeView>(),
  },
  /** Has the plugin make each that is not registered yet. */
  "volumes.create": { ...addsVolumes, route: "PUT /v1/volume/csi/*id/create" },
  "volumes.register": { ...addsVolumes, route: "PUT /v1/volume/csi/*id" },
  "volumes.delete": {
    ...changesVolume,
    route: "DELETE /v1/volume/csi/*id/delete",
    params: { ...ofVolume, secrets },
  },
  "volumes.deregister": {
    ...changesVolume,
    route: "DELETE /v1/volume/csi/*id",
    params: { ...ofVolume, force: flag() },
  },
  /** It answers once the volume is detached. */
  "volumes.detach": {
    ...changesVolume,
    route: "DELETE /v1/volume/csi/*id/detach",
    params: { ...ofVolume, node: required() },
  },
  /** All that a storage system has, registered or not. */
  "volumes.listExternal": {
    ...asksPlugin,
    route: "GET /v1/volumes/external",
    params: pluginPages,
    returns: json<{ readonly Volumes: readonly ExternalVolume[]; readonly NextToken: string }>(),
  },

  "volumeSnapshots.create": {
    ...changesVolume,
    route: "PUT /v1/volumes/snapshot",
    params: { ...namespaced, secrets },
    body: requestBody({ Snapshots: many(SnapshotSpec, { most: 100 }).required(), ...envelope }),
    returns: json<Receipt & { readonly Snapshots: readonly SnapshotView[] }>(),
  },
  "volumeSnapshots.delete": {
    ...changesVolume,
    route: "DELETE /v1/volumes/snapshot",
    params: { ...ofPlugin, snapshot_id: required(), secrets },
  },
  "volumeSnapshots.list": {
    ...asksPlugin,
    route: "GET /v1/volumes/snapshot",
    params: { ...pluginPages, secrets },
    returns: json<{ readonly Snapshots: readonly SnapshotView[]; readonly NextToken: string }>(),
  },

  /** A prefix is that of an ID or of a name. */
  "hostVolumes.list": {
    kind: "read",
    route: "GET /v1/volumes?type=host",
    permission: "namespace:host-volume-read",
    params: { ...blocking, ...namespaced, ...listing, node_id: text(), node_pool: text() },
    returns: json<HostVolumeStub[]>(),
  },
  "hostVolumes.read": {
    kind: "read",
    route: "GET /v1/volume/host/:id",
    permission: "namespace:host-volume-read",
    params: { ...blocking, ...ofVolume },
    returns: json<HostVolumeView>(),
  },
  /** These two wait a few seconds for the node. If it is slower, the volume is still pending in the answer. */
  "hostVolumes.create": {
    ...addsHostVolume,
    route: "PUT /v1/volume/host/create",
    permission: "volume:host-volume-create",
  },
  "hostVolumes.register": {
    ...addsHostVolume,
    route: "PUT /v1/volume/host/register",
    permission: "volume:host-volume-register",
  },
  "hostVolumes.delete": {
    kind: "write",
    route: "DELETE /v1/volume/host/:id",
    permission: "namespace:host-volume-delete",
    params: { ...ofVolume, force: flag() },
    returns: json<Receipt>(),
  },
} as const satisfies Record<string, Operation>;
