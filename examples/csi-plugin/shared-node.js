// Bind-mounts a folder of the store, whose name is the volume's ID.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { failure } from "./failure.js";
import { fileSystemOf, publish, unpublish } from "./mounts.js";

export function sharedNode(store) {
  return {
    NodeGetCapabilities: () => ({ capabilities: [] }),

    NodePublishVolume(request) {
      const { volumeId, volumeCapability } = request;
      if (!readdirSync(store).includes(volumeId))
        throw failure("NOT_FOUND", `there is no folder ${volumeId}`);
      return publish(join(store, volumeId), request, fileSystemOf(volumeCapability).mountFlags);
    },

    NodeUnpublishVolume: unpublish,
  };
}
