// How much of the machine is in use, by tasks or by anything else.
import type { StatsFs } from "node:fs";
import { statfs } from "node:fs/promises";
import { type CpuInfo, cpus, freemem, totalmem, uptime } from "node:os";
import type { CoreStats, DiskStats, HostUsage } from "@drover/api";
import { mounts, readIfReadable } from "../host/system-files.js";

/** Milliseconds since the machine started. */
export type CoreTimes = CpuInfo["times"];

export interface MachineMeter {
  coreTimes(): readonly CoreTimes[];
  levels(): Promise<Pick<HostUsage, "Memory" | "DiskStats" | "Uptime">>;
}

export const systemMeter: MachineMeter = {
  coreTimes: () => cpus().map(({ times }) => times),
  levels: async () => ({
    Memory: memoryStats(readIfReadable("/proc/meminfo")),
    DiskStats: await disks(),
    Uptime: Math.floor(uptime()),
  }),
};

export function memoryStats(meminfo: string | undefined): HostUsage["Memory"] {
  const bytes = (key: string): number =>
    1024 * Number(new RegExp(`^${key}: +(\\d+)`, "m").exec(meminfo ?? "")?.[1] ?? 0);
  const [Total, Free] = meminfo ? [bytes("MemTotal"), bytes("MemFree")] : [totalmem(), freemem()];
  const Used = Total - Free - bytes("Buffers") - bytes("Cached") - bytes("SReclaimable");
  return { Total, Available: bytes("MemAvailable") || Free, Used, Free };
}

/** A core that has just come, or for which no time has passed, is left out. */
export function coreStats(
  before: readonly CoreTimes[],
  after: readonly CoreTimes[],
  coreMhz: number,
): CoreStats[] {
  return after.flatMap((times, core) => {
    const spent = (kind: keyof CoreTimes): number => times[kind] - (before[core] ?? times)[kind];
    const all = spent("user") + spent("sys") + spent("idle") + spent("nice") + spent("irq");
    if (all <= 0) return [];
    const TotalPercent = percent(all - spent("idle"), all);
    return {
      CPU: `cpu${core}`,
      User: percent(spent("user"), all),
      System: percent(spent("sys"), all),
      Idle: percent(spent("idle"), all),
      TotalPercent,
      TotalTicks: (TotalPercent / 100) * coreMhz,
    };
  });
}

export function diskStats(
  Device: string,
  Mountpoint: string,
  { bsize, blocks, bfree, bavail, files, ffree }: StatsFs,
): DiskStats {
  const [Size, Used, Available] = [blocks * bsize, (blocks - bfree) * bsize, bavail * bsize];
  const shares = {
    UsedPercent: percent(Used, Used + Available),
    InodesUsedPercent: percent(files - ffree, files),
  };
  return { Device, Mountpoint, Size, Used, Available, ...shares };
}

async function disks(): Promise<DiskStats[]> {
  // Only local devices, each once: a network mount can hang.
  const local = mounts().filter(({ device }) => device.startsWith("/dev/"));
  const paths = new Map(local.reverse().map(({ device, path }) => [device, path]));
  const found = [...paths].map(([device, path]) =>
    statfs(path).then(
      (stats) => [diskStats(device, path, stats)],
      // The agent's user may not be let in.
      () => [],
    ),
  );
  return (await Promise.all(found)).flat();
}

function percent(part: number, whole: number): number {
  return whole > 0 ? (100 * part) / whole : 0;
}
