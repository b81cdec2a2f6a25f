// Version 2 cgroups, used to find every process of a task. A hybrid host's empty v2 mount will do.
import { accessSync, constants, mkdirSync, readdirSync, rmdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Clock, systemCode } from "@drover/base";
import { sendSignal } from "./processes.js";
import { mounts, readIfPresent } from "./system-files.js";

export const CGROUP_MOUNT = "/sys/fs/cgroup";

/** Hybrid hosts count as version 1. */
export function cgroupVersion(): 1 | 2 | undefined {
  const all = mounts();
  if (all.findLast(({ path }) => path === CGROUP_MOUNT)?.type === "cgroup2") return 2;
  return all.some(({ type }) => type === "cgroup") ? 1 : undefined;
}

/** Makes `parent` at the top of the hierarchy, or else under the agent's own cgroup, if it may. */
export function makeCgroupParent(parent: string): string | undefined {
  const mount = mounts().find(({ type }) => type === "cgroup2")?.path;
  if (mount === undefined) return undefined;
  const own = /^0::(.*)$/m.exec(readIfPresent("/proc/self/cgroup") ?? "")?.[1] ?? "/";
  return [join(mount, parent), join(mount, own, parent)].find(makeCgroup);
}

/** Tells whether the cgroup now exists and can be joined. */
export function makeCgroup(path: string): boolean {
  try {
    mkdirSync(path, { recursive: true });
    accessSync(join(path, "cgroup.procs"), constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** Kills whatever is in a cgroup, and removes it once that has gone. */
export async function removeCgroup(clock: Clock, path: string): Promise<void> {
  for (let pauseMs = 1; !tryRemove(path); pauseMs = Math.min(pauseMs * 2, 1000)) {
    killMembers(path);
    await new Promise<void>((resolve) => void clock.after(pauseMs, resolve));
  }
}

function tryRemove(path: string): boolean {
  try {
    for (const child of childrenOf(path)) tryRemove(child);
    rmdirSync(path);
    return true;
  } catch (error) {
    return systemCode(error) !== "EBUSY";
  }
}

function killMembers(path: string): void {
  try {
    writeFileSync(join(path, "cgroup.kill"), "1", { flag: "r+" });
  } catch {
    // Linux before 5.14 has no cgroup.kill.
    for (const pid of readIfPresent(join(path, "cgroup.procs"))?.match(/^[1-9]\d*$/gm) ?? []) {
      sendSignal(Number(pid), "SIGKILL");
    }
    for (const child of childrenOf(path)) killMembers(child);
  }
}

function childrenOf(path: string): string[] {
  const entries = readdirSync(path, { withFileTypes: true });
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => join(path, name));
}
