// The folders that a sticky disk passes from one allocation's folder to another's.
import { lstatSync, mkdirSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { systemCode } from "@drover/base";
import { isRoot } from "../host/processes.js";
import { keptFolders } from "./layout.js";
import { removeTree } from "./remove-tree.js";

export function moveKept(from: string, to: string, taskNames: readonly string[]): void {
  const isFolder = (path: string): boolean =>
    lstatSync(join(from, path), { throwIfNoEntry: false })?.isDirectory() ?? false;
  for (const path of keptFolders(taskNames)) {
    // Tasks may have left links in place of their folders.
    if (!isFolder(dirname(path)) || !isFolder(path)) continue;
    try {
      renameSync(join(from, path), join(to, path));
    } catch (error) {
      // The new allocation has files of its own by now.
      if (systemCode(error) !== "ENOTEMPTY") throw error;
    }
  }
}

export async function* packKept(
  root: string,
  taskNames: readonly string[],
  signal: AbortSignal,
): AsyncIterable<Uint8Array> {
  const { packTar } = await import("./tar.js");
  yield* packTar(root, keptFolders(taskNames), signal);
}

/** Whatever else the archive holds goes no further than the landing. */
export async function unpackKept(
  archive: AsyncIterable<Uint8Array>,
  root: string,
  taskNames: readonly string[],
  signal: AbortSignal,
): Promise<void> {
  const { unpackTar } = await import("./tar.js");
  const landing = landingOf(root);
  await removeTree(landing);
  mkdirSync(landing, { mode: 0o700 });
  try {
    await unpackTar(archive, landing, { limits: {}, keepsOwners: isRoot() }, signal);
    moveKept(landing, root, taskNames);
  } finally {
    await removeTree(landing);
  }
}

/** Beside the allocation's folder, and so on the same disk. An agent that dies can leave it. */
export function landingOf(root: string): string {
  return `${root}.incoming`;
}
