// Loop-mounts a disk image once on a node, and bind-mounts that for each allocation.
import { chmodSync } from "node:fs";
import { failure } from "./failure.js";
import { fileSystemOf, mount, publish, run, succeeds, unmount, unpublish } from "./mounts.js";
import { Shelf } from "./shelf.js";

export function blockNode(store, nodeId) {
  const volumes = new Shelf(store, "volume");
  return {
    NodeGetCapabilities: () => ({ capabilities: [{ rpc: { type: "STAGE_UNSTAGE_VOLUME" } }] }),

    async NodeStageVolume({ volumeId, publishContext: { image }, stagingTargetPath, volumeCapability }) {
      const { fsType, mountFlags } = fileSystemOf(volumeCapability);
      if (volumes.get(volumeId).attachedTo !== nodeId || image !== volumes.imageOf(volumeId))
        throw failure("FAILED_PRECONDITION", `${volumeId} is not attached to ${nodeId}`);
      if (!(await succeeds("blkid", "--probe", image))) await run("mkfs", "-t", fsType || "ext4", image);
      await mount(image, stagingTargetPath, ["loop", ...mountFlags]);
      // So that a task of any user can write to it.
      if (!mountFlags.includes("ro")) chmodSync(stagingTargetPath, 0o777);
    },

    NodeUnstageVolume: ({ stagingTargetPath }) => unmount(stagingTargetPath),

    async NodePublishVolume(request) {
      if (!(await succeeds("mountpoint", "-q", request.stagingTargetPath)))
        throw failure("FAILED_PRECONDITION", `${request.volumeId} is not staged`);
      await publish(request.stagingTargetPath, request);
    },

    NodeUnpublishVolume: unpublish,
  };
}
