// Makes, copies and deletes disk images, and says which node may use each.
import { statSync } from "node:fs";
import { failure } from "./failure.js";
import { fileSystemOf, run } from "./mounts.js";
import { Shelf } from "./shelf.js";

const USUAL_BYTES = 16 << 20;
const CAPABILITIES = [
  "CREATE_DELETE_VOLUME",
  "PUBLISH_UNPUBLISH_VOLUME",
  "LIST_VOLUMES",
  "LIST_VOLUMES_PUBLISHED_NODES",
  "CREATE_DELETE_SNAPSHOT",
  "LIST_SNAPSHOTS",
  "CLONE_VOLUME",
];

export function blockController(store, ownZone) {
  const [volumes, snapshots] = [new Shelf(store, "volume"), new Shelf(store, "snapshot")];
  const copy = (from, to) => run("cp", "--sparse=always", from, to);

  function sourceImageOf({ snapshot, volume }) {
    const [shelf, id] = snapshot ? [snapshots, snapshot.snapshotId] : [volumes, volume.volumeId];
    shelf.get(id);
    return shelf.imageOf(id);
  }

  async function makeVolume(volumeId, { capacityRange, volumeContentSource, accessibilityRequirements }) {
    const source = volumeContentSource && sourceImageOf(volumeContentSource);
    const usual = Math.min(USUAL_BYTES, capacityRange?.limitBytes || Infinity);
    const capacityBytes = source ? statSync(source).size : capacityRange?.requiredBytes || usual;
    if (!fits(capacityBytes, capacityRange))
      throw failure("OUT_OF_RANGE", `the volume would have ${capacityBytes} bytes`);
    const image = volumes.imageOf(volumeId);
    await (source ? copy(source, image) : run("truncate", `--size=${capacityBytes}`, image));
    const { preferred = [], requisite = [] } = accessibilityRequirements ?? {};
    const accessibleTopology = ownZone
      ? [preferred[0] ?? requisite[0] ?? { segments: { zone: ownZone } }]
      : [];
    const volume = { volumeId, capacityBytes, accessibleTopology, contentSource: volumeContentSource };
    return volumes.put(volumeId, { volume, attachedTo: "" });
  }

  return {
    ControllerGetCapabilities: () => ({ capabilities: CAPABILITIES.map((type) => ({ rpc: { type } })) }),

    async CreateVolume(request) {
      request.volumeCapabilities.forEach(requireSingleNode);
      const id = volumes.idFor(request.name);
      const { volume } = volumes.find(id) ?? (await makeVolume(id, request));
      if (!fits(volume.capacityBytes, request.capacityRange))
        throw failure("ALREADY_EXISTS", `${request.name} exists, with ${volume.capacityBytes} bytes`);
      return { volume };
    },

    DeleteVolume({ volumeId }) {
      const { attachedTo } = volumes.find(volumeId) ?? {};
      if (attachedTo) throw failure("FAILED_PRECONDITION", `${volumeId} is attached to ${attachedTo}`);
      volumes.delete(volumeId);
    },

    ValidateVolumeCapabilities({ volumeId, volumeCapabilities }) {
      volumes.get(volumeId);
      if (volumeCapabilities.every(isSingleNode)) return { confirmed: { volumeCapabilities } };
      return { message: ONE_NODE };
    },

    ListVolumes: (request) =>
      volumes.page(request, ({ volume, attachedTo }) => ({
        volume,
        status: { publishedNodeIds: attachedTo ? [attachedTo] : [] },
      })),

    ControllerPublishVolume({ volumeId, nodeId, volumeCapability }) {
      requireSingleNode(volumeCapability);
      const { volume, attachedTo } = volumes.get(volumeId);
      if (attachedTo && attachedTo !== nodeId)
        throw failure("FAILED_PRECONDITION", `${volumeId} is attached to ${attachedTo}`);
      volumes.put(volumeId, { volume, attachedTo: nodeId });
      return { publishContext: { image: volumes.imageOf(volumeId) } };
    },

    ControllerUnpublishVolume({ volumeId, nodeId }) {
      const { volume, attachedTo } = volumes.find(volumeId) ?? {};
      if (attachedTo && [attachedTo, ""].includes(nodeId)) volumes.put(volumeId, { volume, attachedTo: "" });
    },

    async CreateSnapshot({ sourceVolumeId, name }) {
      const snapshotId = snapshots.idFor(name);
      const earlier = snapshots.find(snapshotId);
      if (earlier?.sourceVolumeId === sourceVolumeId) return { snapshot: earlier };
      if (earlier) throw failure("ALREADY_EXISTS", `${name} is a snapshot of another volume`);
      const { capacityBytes: sizeBytes } = volumes.get(sourceVolumeId).volume;
      await copy(volumes.imageOf(sourceVolumeId), snapshots.imageOf(snapshotId));
      const creationTime = { seconds: Math.floor(statSync(snapshots.imageOf(snapshotId)).mtimeMs / 1000) };
      const snapshot = { snapshotId, sourceVolumeId, sizeBytes, creationTime, readyToUse: true };
      return { snapshot: snapshots.put(snapshotId, snapshot) };
    },

    DeleteSnapshot: ({ snapshotId }) => snapshots.delete(snapshotId),
    ListSnapshots: (request) => snapshots.page(request, (snapshot) => ({ snapshot })),
  };
}

const ONE_NODE = "a disk can be used by one node at a time, as a file system";

function isSingleNode({ accessMode, mount }) {
  return Boolean(mount) && accessMode.mode.startsWith("SINGLE_NODE");
}

function requireSingleNode(capability) {
  fileSystemOf(capability);
  if (!isSingleNode(capability)) throw failure("INVALID_ARGUMENT", ONE_NODE);
}

function fits(bytes, range) {
  return bytes >= (range?.requiredBytes ?? 0) && bytes <= (range?.limitBytes || Infinity);
}
