// What the two versions of cgroups have in common: folders whose processes can be listed and killed.
import { existsSync, readdirSync, rmdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Clock, systemCode } from "@drover/base";
import { sendSignal } from "./processes.js";
import { mounts, readIfReadable } from "./system-files.js";

export const CGROUP_MOUNT = "/sys/fs/cgroup";

export const V1_CONTROLLERS = ["memory", "cpu", "cpuacct", "cpuset"] as const;

/** Version 2 has one hierarchy, and version 1 has one for each controller. A hybrid host has all of them. */
export type Hierarchy = "unified" | (typeof V1_CONTROLLERS)[number];

/** One cgroup, as its folder in each hierarchy that can be used. Controllers that are mounted together share one. */
export type CgroupFolders = { readonly [Name in Hierarchy]?: string | undefined };

/** Hybrid hosts count as version 1. */
export function cgroupVersion(): 1 | 2 | undefined {
  const all = mounts();
  if (all.findLast(({ path }) => path === CGROUP_MOUNT)?.type === "cgroup2") return 2;
  return all.some(({ type }) => type === "cgroup") ? 1 : undefined;
}

export function readSetting(folder: string, name: string): string {
  return readIfReadable(join(folder, name))?.trim() ?? "";
}

export function writeSetting(folder: string, name: string, value: string | number): void {
  writeFileSync(join(folder, name), String(value), { flag: "r+" });
}

export function hasSetting(folder: string | undefined, name: string): folder is string {
  return folder !== undefined && existsSync(join(folder, name));
}

/** Not those of the cgroups below it. */
export function membersOf(folder: string): number[] {
  return (readSetting(folder, "cgroup.procs").match(/^[1-9]\d*$/gm) ?? []).map(Number);
}

/** Kills whatever is in a cgroup or below it, and removes it once that has gone. */
export async function removeCgroup(clock: Clock, folder: string): Promise<void> {
  for (let pauseMs = 1; !tryRemove(folder); pauseMs = Math.min(pauseMs * 2, 1000)) {
    killMembers(folder);
    await new Promise<void>((resolve) => void clock.after(pauseMs, resolve));
  }
}

function tryRemove(folder: string): boolean {
  const remove = (): boolean => {
    try {
      rmdirSync(folder);
      return true;
    } catch (error) {
      return systemCode(error) !== "EBUSY";
    }
  };
  return remove() || (childrenOf(folder).every(tryRemove) && remove());
}

function killMembers(folder: string): void {
  try {
    writeSetting(folder, "cgroup.kill", 1);
  } catch {
    // Version 1 has no cgroup.kill, and nor has Linux before 5.14.
    for (const pid of membersOf(folder)) sendSignal(pid, "SIGKILL");
    for (const child of childrenOf(folder)) killMembers(child);
  }
}

function childrenOf(folder: string): string[] {
  try {
    const entries = readdirSync(folder, { withFileTypes: true });
    return entries.filter((entry) => entry.isDirectory()).map(({ name }) => join(folder, name));
  } catch {
    // It has been removed meanwhile.
    return [];
  }
}
