// Volumes on the real machine.
import { closeSync, openSync, statSync } from "node:fs";
import { chmod, chown, lstat, mkdir, rmdir, unlink } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { type CsiConnection, connectToCsi } from "@drover/rpc";
import { canBeDialled } from "../files/listeners.js";
import { mountsWithin, removeTree } from "../files/remove-tree.js";
import { bootId } from "../host/processes.js";
import { runTool } from "../host/tools.js";
import type { StorageHost } from "./storage-host.js";

export function systemStorage(folders: Pick<StorageHost, "csiDir" | "hostVolumesDir">): StorageHost {
  const isMounted = (path: string): boolean => mountsWithin(path).includes("");
  return {
    ...folders,
    connect,
    async makeFolder(path, access) {
      await mkdir(dirname(path), { recursive: true, mode: 0o711 });
      await mkdir(path, { recursive: true, mode: 0o700 });
      if (!access) return;
      const { mode, uid = -1, gid = -1 } = access;
      // First, since it clears the bits that pass an owner on.
      await chown(path, uid, gid);
      await chmod(path, mode);
    },
    isFolder: (path) => statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false,
    isMounted,
    markOf: (path) => `${bootId()}/${isMounted(path)}`,
    async unmount(path) {
      await runTool("umount", [path]);
    },
    removeIfEmpty: (path) =>
      lstat(path)
        .then((found) =>
          found.isDirectory() ? rmdir(path) : found.size === 0 || !found.isFile() ? unlink(path) : undefined,
        )
        .catch(() => {}),
    removeTree,
  };
}

/** A socket's path can have about 100 bytes, so a longer one is reached through its open folder. */
async function connect(socketPath: string): Promise<CsiConnection> {
  if (canBeDialled(socketPath)) return connectToCsi(socketPath);
  const folder = openSync(dirname(socketPath), "r");
  const connection = await connectToCsi(`/proc/self/fd/${folder}/${basename(socketPath)}`);
  return {
    ...connection,
    close() {
      connection.close();
      closeSync(folder);
    },
  };
}
