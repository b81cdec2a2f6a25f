// Between our look at a path and the daemon's, a running task could swap a step of it for a link. So the place itself
// is opened, and mounted where no task can reach, until the container has started.
import {
  closeSync,
  constants,
  existsSync,
  fstatSync,
  mkdirSync,
  openSync,
  rmdirSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { DroverError, quote, systemCode } from "@drover/base";
import { runTool } from "../../../host/tools.js";
import type { Site } from "../site.js";
import { isRoot } from "../../../host/processes.js";

/** Linux's flag to name a file of any kind without opening it. Node lacks the constant. */
const O_PATH = 0o10000000;

export const pinsFolder = ({ stateDir }: Site): string => join(stateDir, "pins");

export class Pins {
  readonly #site: Site;
  readonly #folder: string;
  #count = 0;

  constructor(site: Site, runId: string) {
    this.#site = site;
    this.#folder = join(pinsFolder(site), runId);
  }

  /** Makes folders for steps that are missing. Undefined where the agent cannot mount anything for the daemon. */
  async pin(root: string, steps: readonly string[]): Promise<string | undefined> {
    const isLocal = "socketPath" in this.#site.engine.endpoint;
    if (process.platform !== "linux" || !isRoot() || !isLocal) return undefined;
    if (this.#count === 0) {
      // On a file system of their own, the pins all go at once, and a daemon that cannot see them finds nothing.
      mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
      await runTool("mount", ["-t", "tmpfs", "-o", "size=64k,mode=700", "tmpfs", this.#folder]);
    }
    const pinned = join(this.#folder, String(this.#count++));
    const fd = openBelow(root, steps);
    try {
      if (fstatSync(fd).isDirectory()) mkdirSync(pinned);
      else writeFileSync(pinned, "");
      await runTool("mount", ["--no-canonicalize", "--bind", `/proc/${process.pid}/fd/${fd}`, pinned]);
      return pinned;
    } finally {
      closeSync(fd);
    }
  }

  /** Safe to repeat, also in a later agent. */
  async release(): Promise<void> {
    if (!existsSync(this.#folder)) return;
    if (statSync(this.#folder).dev !== statSync(dirname(this.#folder)).dev)
      await runTool("umount", ["--lazy", this.#folder]);
    rmdirSync(this.#folder);
  }
}

function openBelow(root: string, steps: readonly string[]): number {
  let fd = openSync(root, O_PATH);
  for (const step of steps) {
    const parent = fd;
    try {
      const path = `/proc/self/fd/${parent}/${step}`;
      makeIfMissing(path);
      fd = openSync(path, O_PATH | constants.O_NOFOLLOW);
    } finally {
      closeSync(parent);
    }
    if (fstatSync(fd).isSymbolicLink()) {
      closeSync(fd);
      throw new DroverError("invalid", `The way to ${quote(steps.join("/"))} has been replaced by a link.`);
    }
  }
  return fd;
}

function makeIfMissing(path: string): void {
  try {
    mkdirSync(path);
  } catch (error) {
    if (systemCode(error) !== "EEXIST") throw error;
  }
}
