import type { CsiConnection } from "@drover/rpc";

export interface FolderAccess {
  readonly mode: number;
  /** -1 leaves either as it is. */
  readonly uid?: number;
  readonly gid?: number;
}

/** All that volumes touch on the machine. */
export interface StorageHost {
  /** For plugins' sockets, and the mounts that they make. */
  readonly csiDir: string;
  readonly hostVolumesDir: string;
  connect(socketPath: string): Promise<CsiConnection>;
  /** With its parents. Only with `access` does it change a folder that is there. */
  makeFolder(path: string, access?: FolderAccess): Promise<void>;
  isFolder(path: string): boolean;
  isMounted(path: string): boolean;
  /** It differs once the machine has restarted, or something has been mounted at the path or taken away. */
  markOf(path: string): string;
  unmount(path: string): Promise<void>;
  /** Takes a file or an empty folder, and leaves anything else. */
  removeIfEmpty(path: string): Promise<void>;
  /** Throws if anything is mounted in it. */
  removeTree(path: string): Promise<void>;
}
