import type { Topology } from "@drover/model";
import type { CsiVolume, HostVolume } from "@drover/sdk";
import { allocationTable } from "../allocations/listing.js";
import { byteSize, type Detail, inOrder, shortId } from "../terminal/format.js";
import { properties, section, tableOf } from "../terminal/layout.js";
import type { Text } from "../terminal/text.js";

export interface Extent extends Detail {
  readonly short?: boolean;
}

export function describeVolume(volume: CsiVolume, extent: Extent): Text[] {
  const basics = properties([
    ["ID", volume.ID],
    ["Name", volume.Name],
    ["Namespace", volume.Namespace],
    ["External ID", volume.ExternalID],
    ["Plugin ID", volume.PluginID],
    ["Provider", volume.Provider],
    ["Version", volume.ProviderVersion],
    ["Capacity", byteSize(volume.Capacity)],
    ["Schedulable", volume.Schedulable],
    ["Controllers Healthy", volume.ControllersHealthy],
    ["Controllers Expected", volume.ControllersExpected],
    ["Nodes Healthy", volume.NodesHealthy],
    ["Nodes Expected", volume.NodesExpected],
    ["Access Mode", volume.AccessMode],
    ["Attachment Mode", volume.AttachmentMode],
    ["Mount Options", describeMountOptions(volume.MountOptions)],
  ]);
  if (extent.short) return basics;
  const topologies = tableOf(
    [...volume.Topologies.entries()],
    [
      ["Topology", ([i]) => String(i + 1).padStart(2, "0")],
      ["Segments", ([, topology]) => describeTopology(topology)],
    ],
  );
  const claims = tableOf(volume.Claims, [
    ["Allocation", ({ AllocationID }) => shortId(AllocationID, extent)],
    ["Node ID", ({ NodeID }) => shortId(NodeID, extent)],
    ["State", ({ State }) => State],
    ["Problem", ({ Problem }) => Problem],
  ]);
  return [
    ...basics,
    ...section("Topologies", volume.Topologies.length > 0 ? topologies : []),
    ...usesOf(volume, extent),
    ...section("Claims", volume.Claims.length > 0 ? claims : []),
  ];
}

export function describeHostVolume(volume: HostVolume, extent: Extent): Text[] {
  const basics = properties([
    ["ID", volume.ID],
    ["Name", volume.Name],
    ["Namespace", volume.Namespace],
    ["Plugin ID", volume.PluginID],
    ["Node ID", volume.NodeID],
    ["Node Pool", volume.NodePool],
    ["Capacity", byteSize(volume.CapacityBytes)],
    ["State", volume.State],
    ["Host Path", volume.HostPath],
    volume.Problem !== "" && ["Problem", volume.Problem],
  ]);
  return extent.short ? basics : [...basics, ...usesOf(volume, extent)];
}

export function describeMountOptions(options: CsiVolume["MountOptions"]): string {
  const { FSType, MountFlags = [] } = options ?? {};
  return [FSType && `fs_type: ${FSType}`, MountFlags.length > 0 && "flags: [REDACTED]"]
    .filter(Boolean)
    .join(" ");
}

export function describeTopology({ Segments }: Topology): string {
  return inOrder(Segments)
    .map(([key, value]) => `${key}=${value}`)
    .join(", ");
}

function usesOf({ RequestedCapabilities, Allocations }: CsiVolume | HostVolume, detail: Detail): Text[] {
  const capabilities = tableOf<{ AccessMode: string; AttachmentMode: string }>(RequestedCapabilities, [
    ["Access Mode", ({ AccessMode }) => AccessMode],
    ["Attachment Mode", ({ AttachmentMode }) => AttachmentMode],
  ]);
  return [
    ...section("Capabilities", capabilities),
    ...section("Allocations", allocationTable(Allocations, detail)),
  ];
}
