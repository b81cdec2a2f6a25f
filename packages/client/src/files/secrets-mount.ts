// Keeps a task's secrets in memory, so that they never reach the disk or its backups.
import { lstatSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { explain, type Logger, systemCode } from "@drover/base";
import { runTool } from "../host/tools.js";
import { isRoot } from "../host/processes.js";
import { SECRETS_FOLDER } from "./layout.js";

/** Linux before 6.4 refuses the first. */
const SWAP_OPTIONS = [["noswap"], []];

export class SecretsMounts {
  readonly #log: Logger;
  /** Those that have worked. None once it is clear that the agent may not mount, as in most containers. */
  #swapOptions: readonly string[][] | undefined;

  constructor(log: Logger) {
    this.#log = log;
    if (process.platform !== "linux" || !isRoot()) this.#swapOptions = [];
  }

  async mount(path: string, sizeMiB: number): Promise<void> {
    if (this.#swapOptions?.length === 0 || isMountPoint(path)) return;
    let failure: unknown;
    for (const swap of this.#swapOptions ?? SWAP_OPTIONS) {
      const options = [...swap, "noexec", "nosuid", "nodev", "mode=777", `size=${sizeMiB}m`];
      try {
        await runTool("mount", ["-t", "tmpfs", "-o", options.join(","), "tmpfs", path]);
        this.#swapOptions = [swap];
        return;
      } catch (error) {
        failure = error;
      }
    }
    if (this.#swapOptions?.length) throw failure;
    if (!this.#swapOptions) this.#log.warn({ problem: explain(failure) }, "tasks' secrets are kept on disk");
    this.#swapOptions = [];
  }

  /** All those of an allocation's folder. */
  async unmount(root: string): Promise<void> {
    const mounted = foldersIn(root)
      .map((task) => join(root, task, SECRETS_FOLDER))
      .filter(isMountPoint);
    // Lazily, since somebody's shell may be in it.
    if (mounted.length > 0) await runTool("umount", ["-l", ...mounted]);
  }
}

function isMountPoint(path: string): boolean {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return stats !== undefined && stats.isDirectory() && stats.dev !== lstatSync(dirname(path)).dev;
}

function foldersIn(root: string): string[] {
  try {
    return readdirSync(root, { withFileTypes: true }).flatMap((one) => (one.isDirectory() ? one.name : []));
  } catch (error) {
    if (systemCode(error) === "ENOENT") return [];
    throw error;
  }
}
