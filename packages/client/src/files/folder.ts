// The client's view of its disk: one folder for each allocation.
import type { DiskStats } from "@drover/api";
import type { Cancel, UnixNanos } from "@drover/base";
import type { TaskPaths } from "./layout.js";
import type { Owner } from "./tree.js";

export interface Disk {
  folderOf(allocationId: string): AllocationFolder;
  /** Of the file system that the folders are on, whatever else is there too. */
  usage(): Promise<DiskStats>;
}

/**
 * Paths are users' text, relative to the folder. One that leads outside it or into a task's secrets
 * is "forbidden", and a missing one is "not-found".
 */
export interface AllocationFolder {
  pathsOf(taskName: string): TaskPaths;
  /** Makes the shared folders. Safe to repeat, like the next two. */
  create(): Promise<void>;
  createTask(taskName: string): Promise<void>;
  /** Makes a file in a task's `local` folder, and the folders that lead to it. Whatever is there already stays. */
  createLocalFile(taskName: string, steps: readonly string[], content: Uint8Array): Promise<void>;
  /**
   * Replaces a file in one step, and makes the folders that lead to it. It is for `user` alone, if the agent can give
   * it to one of that name or number. Otherwise anybody who finds it can read it.
   */
  putSecret(steps: readonly string[], content: Uint8Array, user: string, signal: AbortSignal): Promise<void>;
  /** The same, unless the file is just so already. An ID of -1 in its owner is the agent's. */
  putFile(steps: readonly string[], content: Uint8Array, access: Access): Promise<void>;
  /** Keeps a task's `secrets` in memory, on a machine that lets the agent do so. */
  mountSecrets(taskName: string, sizeMiB: number): Promise<void>;
  unmountSecrets(): Promise<void>;
  /** Moves in the `keptFolders` of an allocation that has ended. Resolves with whether it was on this node. */
  inherit(allocationId: string, taskNames: readonly string[]): Promise<boolean>;
  /** The `keptFolders` as an archive. */
  packKept(taskNames: readonly string[], signal: AbortSignal): AsyncIterable<Uint8Array>;
  /** Takes in all of such an archive, or none. */
  unpackKept(
    archive: AsyncIterable<Uint8Array>,
    taskNames: readonly string[],
    signal: AbortSignal,
  ): Promise<void>;
  remove(): Promise<void>;
  /** In name order. Links are listed, not followed. */
  list(path: string): Promise<FileEntry[]>;
  stat(path: string): Promise<FileEntry>;
  /** Up to `maxBytes` of a regular file, with the size that it has now. */
  read(path: string, offset: number, maxBytes: number): Promise<FileContent>;
  /** The same from its start, on a task's behalf: that task's secrets are open to it. */
  readAs(taskName: string, path: string, maxBytes: number): Promise<FileContent>;
  /** Calls back when a file, or anything in a folder, may have changed. */
  watch(path: string, onChange: () => void): Cancel;
}

export interface Access {
  readonly mode: number;
  readonly owner?: Owner | undefined;
}

export interface FileContent {
  readonly data: Uint8Array;
  readonly size: number;
  /** It differs once the file has been changed or replaced. */
  readonly stamp: string;
}

export interface FileEntry {
  readonly name: string;
  readonly isFolder: boolean;
  readonly size: number;
  /** As in `drwxr-xr-x`. */
  readonly mode: string;
  readonly modified: UnixNanos;
}
