// A run's private folder: all that a later agent knows of it. Shims of older releases keep writing
// here after an upgrade, so these files only ever gain fields.
//
//   run.json  written by the agent before the shim may start anything
//   task      written by the task's process just before it becomes the task: its /proc stat, or its pid
//   exit      written by the shim last of all: the shell's status for the task
//   oom       written by the agent before it removes a cgroup in which the kernel killed for memory
import { existsSync, mkdirSync, statSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { DroverError, type UnixNanos, unixNanos } from "@drover/base";
import type { CgroupFolders } from "../../host/cgroups.js";
import { identify, parseStat, type ProcessIdentity } from "../../host/processes.js";
import { readIfPresent } from "../../host/system-files.js";

export const RUN_FORMAT = 1;

export interface RunRecord {
  readonly bootId: string;
  readonly shim: ProcessIdentity;
  /** Its cgroup of version 2, or empty. They are recorded before they are made, so none is ever lost. */
  readonly cgroup: string;
  readonly v1Cgroups?: Omit<CgroupFolders, "unified">;
}

export class RunFolder {
  readonly path: string;

  constructor(path: string) {
    this.path = path;
  }

  create(): void {
    mkdirSync(this.path, { mode: 0o700 });
  }

  remove(): Promise<void> {
    return rm(this.path, { recursive: true, force: true });
  }

  saveRecord(record: RunRecord): void {
    writeFileSync(join(this.path, "run.json"), `${JSON.stringify({ version: RUN_FORMAT, ...record })}\n`);
  }

  record(): RunRecord | undefined {
    const text = this.#whole("run.json");
    if (text === undefined) return undefined;
    const { version, ...record } = JSON.parse(text) as RunRecord & { version: number };
    if (version <= RUN_FORMAT) return record;
    throw new DroverError("unreadable", `The task in ${this.path} was started by a newer version of drover.`);
  }

  /** The task's process, once there is one. */
  task(shimRuns: boolean): ProcessIdentity | undefined {
    const text = this.#whole("task");
    if (text === undefined) return undefined;
    // A bare pid can be trusted only while its parent, the shim, is waiting for it.
    return parseStat(text) ?? (shimRuns ? identify(parseInt(text)) : undefined);
  }

  hasStarted(): boolean {
    return this.#whole("task") !== undefined;
  }

  exit(): { status: number; at: UnixNanos } | undefined {
    const text = this.#whole("exit");
    if (text === undefined) return undefined;
    return { status: parseInt(text), at: unixNanos(statSync(join(this.path, "exit")).mtimeMs * 1e6) };
  }

  noteOutOfMemory(): void {
    try {
      writeFileSync(join(this.path, "oom"), "");
    } catch {
      // A full disk must not keep the cgroup from being removed.
    }
  }

  wasOutOfMemory(): boolean {
    return existsSync(join(this.path, "oom"));
  }

  /** Each file ends in a newline. Without it, it is being written or was cut short by a power failure. */
  #whole(name: string): string | undefined {
    const text = readIfPresent(join(this.path, name));
    return text?.endsWith("\n") ? text : undefined;
  }
}
