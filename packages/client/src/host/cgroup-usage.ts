// What a task uses, as its cgroup counts it.
import { join } from "node:path";
import type { RunUsage } from "../drivers/driver.js";
import type { CgroupFolders } from "./cgroups.js";
import { readWhileThere, TICK_MS } from "./process-usage.js";

type Counts = { readonly [Name in keyof RunUsage]?: number | undefined };

/** Undefined unless both memory and CPU time are counted. */
export async function usageOfCgroup(folders: CgroupFolders): Promise<RunUsage | undefined> {
  const counts = await (folders.memory === undefined ? v2Counts(folders) : v1Counts(folders));
  if (counts.rssBytes === undefined || counts.userMs === undefined) return undefined;
  const known = Object.entries(counts).filter(([, count]) => count !== undefined);
  return { rssBytes: 0, swapBytes: 0, userMs: 0, systemMs: 0, ...Object.fromEntries(known) };
}

/** In a file of `name count` lines. */
export function countIn(text: string, name: string, scale = 1): number | undefined {
  const count = new RegExp(`^${name} (\\d+)$`, "m").exec(text)?.[1];
  return count === undefined ? undefined : Number(count) * scale;
}

async function v2Counts({ unified }: CgroupFolders): Promise<Counts> {
  const [memory, cpu] = await Promise.all([read(unified, "memory.stat"), read(unified, "cpu.stat")]);
  return {
    rssBytes: countIn(memory, "anon"),
    cacheBytes: countIn(memory, "file"),
    swapBytes: await readCount(unified, "memory.swap.current"),
    totalBytes: await readCount(unified, "memory.current"),
    peakBytes: await readCount(unified, "memory.peak"),
    userMs: countIn(cpu, "user_usec", 1e-3),
    systemMs: countIn(cpu, "system_usec", 1e-3),
    throttledPeriods: countIn(cpu, "nr_throttled"),
    throttledMs: countIn(cpu, "throttled_usec", 1e-3),
  };
}

async function v1Counts(folders: CgroupFolders): Promise<Counts> {
  const [memory, time, cpu] = await Promise.all([
    read(folders.memory, "memory.stat"),
    read(folders.cpuacct, "cpuacct.stat"),
    read(folders.cpu, "cpu.stat"),
  ]);
  return {
    rssBytes: countIn(memory, "total_rss"),
    cacheBytes: countIn(memory, "total_cache"),
    swapBytes: countIn(memory, "total_swap"),
    totalBytes: await readCount(folders.memory, "memory.usage_in_bytes"),
    peakBytes: await readCount(folders.memory, "memory.max_usage_in_bytes"),
    userMs: countIn(time, "user", TICK_MS),
    systemMs: countIn(time, "system", TICK_MS),
    throttledPeriods: countIn(cpu, "nr_throttled"),
    throttledMs: countIn(cpu, "throttled_time", 1e-6),
  };
}

async function read(folder: string | undefined, name: string): Promise<string> {
  return folder === undefined ? "" : readWhileThere(join(folder, name));
}

async function readCount(folder: string | undefined, name: string): Promise<number | undefined> {
  const text = await read(folder, name);
  return text === "" ? undefined : Number(text);
}
