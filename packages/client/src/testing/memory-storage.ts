// A simulated machine's mounts and folders. A task with `CSI_ENDPOINT` answers there for a `StorageSystem`.
import { dirname } from "node:path";
import { DroverError, lookUp, unlessAborted } from "@drover/base";
import type { CsiConnection } from "@drover/rpc";
import { isWithin } from "../host/system-files.js";
import type { FolderAccess, StorageHost } from "../storage/storage-host.js";
import type { ScriptedDriver } from "./scripted-driver.js";
import type { MountTable, StorageSystem } from "./storage-system.js";

export interface StorageSettings {
  readonly system: StorageSystem;
  /** What the system calls this machine. */
  readonly node: string;
}

export class MemoryStorage implements StorageHost {
  readonly csiDir = "/state/csi";
  readonly hostVolumesDir = "/host_volumes";
  readonly mounts: MountTable = new Map();
  readonly folders = new Map<string, FolderAccess | undefined>();
  readonly #driver: ScriptedDriver;
  readonly #settings: StorageSettings | undefined;
  #boots = 0;

  constructor(driver: ScriptedDriver, settings?: StorageSettings) {
    this.#driver = driver;
    this.#settings = settings;
  }

  reboot(): void {
    this.#boots++;
    this.mounts.clear();
  }

  async connect(socketPath: string): Promise<CsiConnection> {
    return {
      call: async (method, request, signal) => {
        const run = this.#driver.running.find(
          ({ spec }) => lookUp(spec.env, "CSI_ENDPOINT") === `unix://${socketPath}`,
        );
        if (!run || !this.#settings) throw new DroverError("unavailable", "nothing is listening");
        const { system, node } = this.#settings;
        return unlessAborted(
          system.serve({ node, mounts: this.mounts }, method, request, () => run.isRunning),
          signal,
        );
      },
      close() {},
    };
  }

  async makeFolder(path: string, access?: FolderAccess): Promise<void> {
    this.folders.set(path, access ?? this.folders.get(path));
  }

  isFolder(path: string): boolean {
    return this.folders.has(path);
  }

  isMounted(path: string): boolean {
    return this.mounts.has(path);
  }

  markOf(path: string): string {
    return `${this.#boots}/${this.isMounted(path)}`;
  }

  async unmount(path: string): Promise<void> {
    this.mounts.delete(path);
  }

  async removeIfEmpty(path: string): Promise<void> {
    if (![...this.mounts.keys(), ...this.folders.keys()].some((one) => dirname(one) === path))
      this.folders.delete(path);
  }

  async removeTree(path: string): Promise<void> {
    if ([...this.mounts.keys()].some((one) => isWithin(path, one)))
      throw new DroverError("conflict", "it is mounted");
    for (const folder of this.folders.keys()) if (isWithin(path, folder)) this.folders.delete(folder);
  }
}
