// A volume in a storage system, as users specify it and as the servers keep it.
import type { Dictionary, UnixNanos } from "@drover/base";
import type { Indexed } from "../cluster/row.js";
import {
  about,
  block,
  byteSize,
  type Field,
  type Infer,
  many,
  one,
  string,
  stringMap,
  unsupported,
} from "../schema/index.js";
import { CsiCapability, MountOptions } from "./access.js";
import type { Topology } from "./plugin.js";

const LONGEST_NAME_BYTES = 128;

const TopologySpec = block("topology", { Segments: stringMap() }).check(function* ({ Segments }) {
  if (Object.keys(Segments).length === 0) yield about("Segments", "topology is missing segments field");
});

const TopologyRequest = block("topology_request", {
  Required: many(TopologySpec).hcl("required"),
  Preferred: many(TopologySpec).hcl("preferred"),
});
export type TopologyRequest = Infer<typeof TopologyRequest>;

/** What the servers add to a record, so that one which was read can be sent back. */
export function serverOwned<N extends string>(...names: N[]): Record<N, Field<unknown, never>> {
  const fields = names.map((name) => [name, unsupported(false).serverOwned()]);
  return Object.fromEntries(fields) as Record<N, Field<unknown, never>>;
}

export const CsiVolumeSpec = block("volume", {
  ID: string().required(),
  /** In the storage system. */
  Name: string(),
  Namespace: string(),
  PluginID: string().required(),
  ExternalID: string(),
  RequestedCapacityMin: byteSize().hcl("capacity_min"),
  RequestedCapacityMax: byteSize().hcl("capacity_max"),
  SnapshotID: string(),
  CloneID: string(),
  RequestedCapabilities: many(CsiCapability, { most: 16 }).required(),
  MountOptions: one(MountOptions),
  RequestedTopologies: one(TopologyRequest),
  Secrets: stringMap({ isVerbatim: true }),
  Parameters: stringMap(),
  Context: stringMap(),
  ...serverOwned("AccessMode", "AttachmentMode", "Capacity", "Topologies", "Schedulable", "Provider"),
  ...serverOwned("ProviderVersion", "ControllerRequired", "ControllersHealthy", "ControllersExpected"),
  ...serverOwned("NodesHealthy", "NodesExpected", "ResourceExhausted", "ReadAllocs", "WriteAllocs"),
  ...serverOwned("Allocations", "Claims", "CreateIndex", "ModifyIndex", "CreateTime", "ModifyTime"),
}).check(function* (spec) {
  for (const key of ["ID", "Name"] as const) {
    if (Buffer.byteLength(spec[key]) <= LONGEST_NAME_BYTES && !/\p{Cc}/u.test(spec[key])) continue;
    yield about(
      key,
      `${key.toLowerCase()} can have up to ${LONGEST_NAME_BYTES} bytes, and no control characters.`,
    );
  }
  if (spec.SnapshotID && spec.CloneID)
    yield about("CloneID", "only one of snapshot_id and clone_id is allowed");
  if (spec.RequestedCapacityMin > (spec.RequestedCapacityMax || Infinity))
    yield about("RequestedCapacityMax", "capacity_max must be at least capacity_min.");
});
export type CsiVolumeSpec = Infer<typeof CsiVolumeSpec>;

/** What is shown to nobody but the plugin. */
export interface VolumeSecrets {
  readonly Secrets: Dictionary<string>;
  readonly MountFlags: readonly string[];
}

/** All that a registration says. */
export interface VolumeRegistration extends Omit<CsiVolumeSpec, "Secrets" | "MountOptions"> {
  readonly FSType: string;
  readonly HasMountFlags: boolean;
  /** Its `VolumeSecrets`, if it has any, under a data key. */
  readonly Sealed: { readonly KeyID: string; readonly Data: Uint8Array } | null;
  /** In bytes; 0 if that is not known. */
  readonly Capacity: number;
  /** Where it can be reached from; anywhere, if there are none. */
  readonly Topologies: readonly Topology[];
}

export interface CsiVolume extends VolumeRegistration, Indexed {
  /** The last few that it was detached from. */
  readonly FormerNodes: readonly { readonly NodeID: string; readonly ExternalNodeID: string }[];
  /** Until then it takes no claims, since its plugin may be deleting it. */
  readonly DoomedUntil: UnixNanos;
  readonly CreateTime: UnixNanos;
  readonly ModifyTime: UnixNanos;
}

export interface VolumeRef {
  readonly Namespace: string;
  readonly VolumeID: string;
}

export function volumeKey({ Namespace, VolumeID }: VolumeRef): string {
  return `${Namespace}\0${VolumeID}`;
}

export function keyOfVolume({ Namespace, ID }: { readonly Namespace: string; readonly ID: string }): string {
  return volumeKey({ Namespace, VolumeID: ID });
}

export interface VolumeSnapshot {
  readonly ID: string;
  readonly ExternalSourceVolumeID: string;
  readonly SizeBytes: number;
  /** In Unix seconds. */
  readonly CreateTime: number;
  readonly IsReady: boolean;
}

/** As its storage system lists it. */
export interface ExternalVolume {
  readonly ExternalID: string;
  readonly CapacityBytes: number;
  readonly VolumeContext: Dictionary<string>;
  readonly CloneID: string;
  readonly SnapshotID: string;
  readonly PublishedExternalNodeIDs: readonly string[];
  readonly IsAbnormal: boolean;
  readonly Status: string;
}
