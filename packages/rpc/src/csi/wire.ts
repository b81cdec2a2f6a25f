// The calling side of proto/csi.proto.
import { type Dictionary, DroverError } from "@drover/base";
import type { Topology, VolumeSnapshot } from "@drover/model";
import { csi } from "../generated/csi.js";
import type { Codec } from "../network.js";
import { connectToPlugin, type Meanings } from "../plugins.js";
import type { Capability, Creation, CsiCalls, CsiConnection, CsiMethod, Staging } from "./calls.js";

const { v1 } = csi;
const { Mode } = v1.VolumeCapability;

const MODES = {
  "single-node-writer": Mode.SINGLE_NODE_WRITER,
  "single-node-reader-only": Mode.SINGLE_NODE_READER_ONLY,
  "multi-node-reader-only": Mode.MULTI_NODE_READER_ONLY,
  "multi-node-single-writer": Mode.MULTI_NODE_SINGLE_WRITER,
  "multi-node-multi-writer": Mode.MULTI_NODE_MULTI_WRITER,
};

const MEANINGS: Meanings = {
  INVALID_ARGUMENT: "invalid",
  ALREADY_EXISTS: "invalid",
  OUT_OF_RANGE: "invalid",
  UNIMPLEMENTED: "invalid",
  PERMISSION_DENIED: "invalid",
  UNAUTHENTICATED: "invalid",
  NOT_FOUND: "not-found",
  FAILED_PRECONDITION: "conflict",
  ABORTED: "unavailable",
  CANCELLED: "unavailable",
  DEADLINE_EXCEEDED: "unavailable",
  RESOURCE_EXHAUSTED: "unavailable",
  UNAVAILABLE: "unavailable",
  otherwise: "internal",
};

/** Some plugins say "no limit" with the largest number that there is. */
const MOST_VOLUMES = 1_000_000;

type Ask = <Out, In>(
  name: string,
  request: Codec<Out, unknown>,
  message: Out,
  response: Codec<never, In>,
) => Promise<In>;

const calls: { [M in CsiMethod]: (ask: Ask, request: CsiCalls[M][0]) => Promise<CsiCalls[M][1]> } = {
  async probe(ask) {
    const { ready } = await ask("Identity/Probe", v1.Empty, {}, v1.Readiness);
    return !ready || (ready.value ?? false);
  },
  async identify(ask) {
    const { Type } = v1.PluginCapabilities;
    const { name, vendorVersion } = await ask("Identity/GetPluginInfo", v1.Empty, {}, v1.PluginInfo);
    const { capabilities } = await ask("Identity/GetPluginCapabilities", v1.Empty, {}, v1.PluginCapabilities);
    const types = capabilities.map(({ service }) => service?.type);
    return {
      Provider: name,
      ProviderVersion: vendorVersion,
      RequiresControllerPlugin: types.includes(Type.CONTROLLER_SERVICE),
      RequiresTopologies: types.includes(Type.VOLUME_ACCESSIBILITY_CONSTRAINTS),
    };
  },
  async describeController(ask) {
    const { Type } = v1.ControllerCapabilities;
    const answer = await ask("Controller/ControllerGetCapabilities", v1.Empty, {}, v1.ControllerCapabilities);
    const types = answer.capabilities.map(({ rpc }) => rpc?.type);
    return {
      SupportsReadOnlyAttach: types.includes(Type.PUBLISH_READONLY),
      SupportsClone: types.includes(Type.CLONE_VOLUME),
      SupportsAttachDetach: types.includes(Type.PUBLISH_UNPUBLISH_VOLUME),
      SupportsCreateDeleteSnapshot: types.includes(Type.CREATE_DELETE_SNAPSHOT),
      SupportsCreateDelete: types.includes(Type.CREATE_DELETE_VOLUME),
      SupportsExpand: types.includes(Type.EXPAND_VOLUME),
      SupportsGetCapacity: types.includes(Type.GET_CAPACITY),
      SupportsGet: types.includes(Type.GET_VOLUME),
      SupportsListSnapshots: types.includes(Type.LIST_SNAPSHOTS),
      SupportsListVolumes: types.includes(Type.LIST_VOLUMES),
      SupportsListVolumesAttachedNodes: types.includes(Type.LIST_VOLUMES_PUBLISHED_NODES),
      SupportsCondition: types.includes(Type.VOLUME_CONDITION),
    };
  },
  async describeNode(ask) {
    const { Type } = v1.NodeCapabilities;
    const {
      nodeId,
      maxVolumesPerNode: limit,
      accessibleTopology,
    } = await ask("Node/NodeGetInfo", v1.Empty, {}, v1.NodeInfo);
    const { capabilities } = await ask("Node/NodeGetCapabilities", v1.Empty, {}, v1.NodeCapabilities);
    const types = capabilities.map(({ rpc }) => rpc?.type);
    return {
      ID: required(nodeId, "NodeGetInfo", "node_id"),
      MaxVolumes: limit > 0 && limit <= MOST_VOLUMES ? limit : 0,
      AccessibleTopology: accessibleTopology ? topologyFrom(accessibleTopology) : null,
      RequiresNodeStageVolume: types.includes(Type.STAGE_UNSTAGE_VOLUME),
      SupportsStats: types.includes(Type.GET_VOLUME_STATS),
      SupportsExpand: types.includes(Type.EXPAND_VOLUME),
      SupportsCondition: types.includes(Type.VOLUME_CONDITION),
    };
  },

  async create(ask, creation) {
    const { volume } = await ask(
      "Controller/CreateVolume",
      v1.CreateVolumeRequest,
      creationOf(creation),
      v1.CreatedVolume,
    );
    return {
      ExternalID: required(volume?.volumeId, "CreateVolume", "volume_id"),
      Capacity: volume?.capacityBytes ?? 0,
      Context: { ...volume?.volumeContext },
      Topologies: (volume?.accessibleTopology ?? []).map(topologyFrom),
    };
  },
  async delete(ask, { ExternalID: volumeId, Secrets: secrets }) {
    await ask("Controller/DeleteVolume", v1.DeleteVolumeRequest, { volumeId, secrets }, v1.Empty);
    return null;
  },
  async validate(
    ask,
    { ExternalID: volumeId, Context: volumeContext, Capabilities, Parameters: parameters, Secrets: secrets },
  ) {
    const request = {
      volumeId,
      volumeContext,
      volumeCapabilities: Capabilities.map(capabilityOf),
      parameters,
      secrets,
    };
    // One that neither confirms nor objects has not looked.
    const { confirmed, message } = await ask(
      "Controller/ValidateVolumeCapabilities",
      v1.ValidateRequest,
      request,
      v1.Validation,
    );
    return confirmed ? "" : message;
  },
  async list(ask, { PerPage: maxEntries, NextToken: startingToken }) {
    const page = await ask(
      "Controller/ListVolumes",
      v1.ListVolumesRequest,
      { maxEntries, startingToken },
      v1.VolumePage,
    );
    const Volumes = page.entries.map(({ volume, status }) => ({
      ExternalID: volume?.volumeId ?? "",
      CapacityBytes: volume?.capacityBytes ?? 0,
      VolumeContext: { ...volume?.volumeContext },
      CloneID: volume?.contentSource?.volume?.volumeId ?? "",
      SnapshotID: volume?.contentSource?.snapshot?.snapshotId ?? "",
      PublishedExternalNodeIDs: status?.publishedNodeIds ?? [],
      IsAbnormal: status?.volumeCondition?.abnormal ?? false,
      Status: status?.volumeCondition?.message ?? "",
    }));
    return { Volumes, NextToken: page.nextToken };
  },
  async attach(ask, { ExternalNodeID: nodeId, IsReadOnly: readonly, ...use }) {
    const request = { nodeId, readonly, ...useOf(use) };
    return {
      ...(await ask("Controller/ControllerPublishVolume", v1.AttachRequest, request, v1.Attachment))
        .publishContext,
    };
  },
  async detach(ask, { ExternalID: volumeId, ExternalNodeID: nodeId, Secrets: secrets }) {
    await ask(
      "Controller/ControllerUnpublishVolume",
      v1.DetachRequest,
      { volumeId, nodeId, secrets },
      v1.Empty,
    );
    return null;
  },
  async snapshot(ask, { ExternalID: sourceVolumeId, Name: name, Secrets: secrets, Parameters: parameters }) {
    const request = { sourceVolumeId, name, secrets, parameters };
    const { snapshot } = await ask(
      "Controller/CreateSnapshot",
      v1.CreateSnapshotRequest,
      request,
      v1.CreatedSnapshot,
    );
    required(snapshot?.snapshotId, "CreateSnapshot", "snapshot_id");
    return snapshotFrom(snapshot);
  },
  async deleteSnapshot(ask, { SnapshotID: snapshotId, Secrets: secrets }) {
    await ask("Controller/DeleteSnapshot", v1.DeleteSnapshotRequest, { snapshotId, secrets }, v1.Empty);
    return null;
  },
  async listSnapshots(ask, { PerPage: maxEntries, NextToken: startingToken, Secrets: secrets }) {
    const request = { maxEntries, startingToken, secrets };
    const page = await ask("Controller/ListSnapshots", v1.ListSnapshotsRequest, request, v1.SnapshotPage);
    return {
      Snapshots: page.entries.map(({ snapshot }) => snapshotFrom(snapshot)),
      NextToken: page.nextToken,
    };
  },

  async stage(ask, staging) {
    await ask("Node/NodeStageVolume", v1.StageRequest, stagingOf(staging), v1.Empty);
    return null;
  },
  async unstage(ask, { ExternalID: volumeId, StagingPath: stagingTargetPath }) {
    await ask("Node/NodeUnstageVolume", v1.UnstageRequest, { volumeId, stagingTargetPath }, v1.Empty);
    return null;
  },
  async publish(ask, { TargetPath: targetPath, IsReadOnly: readonly, ...staging }) {
    await ask(
      "Node/NodePublishVolume",
      v1.PublishRequest,
      { targetPath, readonly, ...stagingOf(staging) },
      v1.Empty,
    );
    return null;
  },
  async unpublish(ask, { ExternalID: volumeId, TargetPath: targetPath }) {
    await ask("Node/NodeUnpublishVolume", v1.UnpublishRequest, { volumeId, targetPath }, v1.Empty);
    return null;
  },
};

export async function dial(socketPath: string): Promise<CsiConnection> {
  const connection = await connectToPlugin(socketPath, MEANINGS);
  return {
    call(method, given, signal) {
      const ask: Ask = (name, request, message, response) =>
        connection.call({ path: `/csi.v1.${name}`, callers: "agents", request, response }, message, signal);
      return calls[method](ask, given);
    },
    close: () => connection.close(),
  };
}

function required(value: string | null | undefined, call: string, field: string): string {
  if (value) return value;
  throw new DroverError("internal", `its answer to ${call} has no ${field}`);
}

function capabilityOf({
  AccessMode,
  AttachmentMode,
  FSType,
  MountFlags,
}: Capability): csi.v1.VolumeCapability.$Shape {
  const accessMode = { mode: MODES[AccessMode] };
  return AttachmentMode === "block-device"
    ? { accessMode, block: {} }
    : { accessMode, mount: { fsType: FSType, mountFlags: [...MountFlags] } };
}

function useOf(
  use: Omit<Staging, "PublishContext" | "StagingPath">,
): Omit<csi.v1.AttachRequest.$Shape, "nodeId"> {
  const { ExternalID: volumeId, Secrets: secrets, Context: volumeContext } = use;
  return { volumeId, secrets, volumeContext, volumeCapability: capabilityOf(use.Capability) };
}

function stagingOf({ PublishContext, StagingPath, ...use }: Staging): csi.v1.StageRequest.$Shape {
  return { publishContext: PublishContext, stagingTargetPath: StagingPath, ...useOf(use) };
}

function creationOf(creation: Creation): csi.v1.CreateVolumeRequest.$Shape {
  const { CapacityMin: requiredBytes, CapacityMax: limitBytes, SnapshotID, CloneID, Topologies } = creation;
  const listOf = (all: readonly Topology[]): { segments: Dictionary<string> }[] =>
    all.map(({ Segments: segments }) => ({ segments }));
  return {
    name: creation.Name,
    volumeCapabilities: creation.Capabilities.map(capabilityOf),
    parameters: creation.Parameters,
    secrets: creation.Secrets,
    ...(requiredBytes + limitBytes > 0 && { capacityRange: { requiredBytes, limitBytes } }),
    ...(SnapshotID && { volumeContentSource: { snapshot: { snapshotId: SnapshotID } } }),
    ...(CloneID && { volumeContentSource: { volume: { volumeId: CloneID } } }),
    ...(Topologies && {
      accessibilityRequirements: {
        requisite: listOf(Topologies.Required),
        preferred: listOf(Topologies.Preferred),
      },
    }),
  };
}

function topologyFrom({ segments }: csi.v1.Topology.$Properties): Topology {
  return { Segments: { ...segments } };
}

function snapshotFrom(snapshot: csi.v1.Snapshot.$Properties | null | undefined): VolumeSnapshot {
  return {
    ID: snapshot?.snapshotId ?? "",
    ExternalSourceVolumeID: snapshot?.sourceVolumeId ?? "",
    SizeBytes: snapshot?.sizeBytes ?? 0,
    CreateTime: snapshot?.creationTime?.seconds ?? 0,
    IsReady: snapshot?.readyToUse ?? false,
  };
}
