// A task's cgroup, in either version: it holds the task to its resources, and knows all its processes.
import { existsSync, mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Clock } from "@drover/base";
import { parseCoreRanges } from "@drover/model";
import type { RunResources, RunUsage } from "../drivers/driver.js";
import { countIn, usageOfCgroup } from "./cgroup-usage.js";
import {
  type CgroupFolders,
  hasSetting,
  membersOf,
  readSetting,
  removeCgroup,
  writeSetting,
} from "./cgroups.js";

const MIB = 1024 * 1024;
const SHARES = { least: 2, most: 262_144 };

type Settings = readonly (readonly [name: string, value: string | number])[];

export class TaskCgroup {
  readonly #clock: Clock;
  readonly #folders: CgroupFolders;

  /** With no folders, all that it does is nothing. */
  constructor(clock: Clock, folders: CgroupFolders) {
    this.#clock = clock;
    this.#folders = folders;
  }

  /** The folder by which its processes are found and killed. */
  get tracker(): string | undefined {
    const { unified, cpuacct, cpu, memory } = this.#folders;
    return unified ?? cpuacct ?? cpu ?? memory;
  }

  /**
   * The files to which a process of one thread writes 0 to join it, or to join a cgroup of its own below `tracker`.
   * Unlike `cgroup.procs`, version 1's `tasks` takes no lock that waits for every core.
   */
  entrances(tracker = this.tracker): string[] {
    return this.#distinct().map((folder) =>
      join(
        folder === this.tracker ? (tracker ?? folder) : folder,
        folder === this.#folders.unified ? "cgroup.procs" : "tasks",
      ),
    );
  }

  async create(resources: RunResources): Promise<void> {
    // One that an earlier run left would bring its processes and its counts.
    if (this.#distinct().some((folder) => existsSync(folder))) await this.remove();
    for (const folder of this.#distinct()) mkdirSync(folder);
    const { unified, memory, cpu, cpuset } = this.#folders;
    apply(unified, v2Limits(resources));
    apply(memory, v1MemoryLimits(resources));
    apply(cpu, [["cpu.shares", sharesOf(resources)]]);
    if (cpuset) writeSetting(cpuset, "cpuset.mems", readSetting(dirname(cpuset), "cpuset.mems"));
    this.moveTo(resources.cores);
  }

  /** An agent that is itself confined may have none of those cores to give, and then gives all that it has. */
  moveTo(cores: readonly number[]): void {
    const { cpuset, unified } = this.#folders;
    const folder = cpuset ?? unified;
    if (!hasSetting(folder, "cpuset.cpus")) return;
    const all = readSetting(dirname(folder), cpuset ? "cpuset.cpus" : "cpuset.cpus.effective");
    const available = new Set(parseCoreRanges(all));
    writeSetting(folder, "cpuset.cpus", cores.filter((core) => available.has(core)).join(",") || all);
  }

  members(): number[] | undefined {
    return this.tracker === undefined ? undefined : membersOf(this.tracker);
  }

  /** Undefined if it has no controllers to count with. */
  usage(): Promise<RunUsage | undefined> {
    return usageOfCgroup(this.#folders);
  }

  hasKilledForMemory(): boolean {
    const { memory, unified } = this.#folders;
    const events = memory
      ? readSetting(memory, "memory.oom_control")
      : unified && readSetting(unified, "memory.events");
    return (countIn(events ?? "", "oom_kill") ?? 0) > 0;
  }

  /** Kills whatever is in it. Safe to repeat. */
  async remove(): Promise<void> {
    for (const folder of this.#distinct()) await removeCgroup(this.#clock, folder);
  }

  /** `unified` comes first, since it kills all at once. */
  #distinct(): string[] {
    const { unified, ...v1 } = this.#folders;
    return [...new Set([unified, ...Object.values(v1)])].filter((folder) => folder !== undefined);
  }
}

/** A file is missing where its controller is, or where the kernel does not count swap. */
function apply(folder: string | undefined, settings: Settings): void {
  for (const [name, value] of settings) if (hasSetting(folder, name)) writeSetting(folder, name, value);
}

function v2Limits(resources: RunResources): Settings {
  const { memoryMiB, memoryLimitMiB } = resources;
  return [
    ["memory.max", memoryLimitMiB === Infinity ? "max" : memoryLimitMiB * MIB],
    ["memory.low", memoryLimitMiB > memoryMiB ? memoryMiB * MIB : 0],
    ["memory.swap.max", 0],
    // From the range of shares to 1..10,000, as container runtimes have it.
    [
      "cpu.weight",
      1 + Math.floor(((sharesOf(resources) - SHARES.least) * 9999) / (SHARES.most - SHARES.least)),
    ],
  ];
}

function v1MemoryLimits({ memoryMiB, memoryLimitMiB }: RunResources): Settings {
  const limit = memoryLimitMiB === Infinity ? -1 : memoryLimitMiB * MIB;
  return [
    ["memory.limit_in_bytes", limit],
    ["memory.memsw.limit_in_bytes", limit],
    ["memory.swappiness", 0],
    ...(memoryLimitMiB > memoryMiB ? ([["memory.soft_limit_in_bytes", memoryMiB * MIB]] as const) : []),
  ];
}

function sharesOf({ cpuMhz }: RunResources): number {
  return Math.min(Math.max(cpuMhz, SHARES.least), SHARES.most);
}
