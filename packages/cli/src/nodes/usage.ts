// What is in use on a node, which only the node can tell.
import type { CallOptions, Allocation, Drover, HostUsage, Node } from "@drover/sdk";
import { memoryInUse, type ResourceUsage } from "../allocations/usage.js";
import { unlessMissing } from "../cluster/missing.js";
import { byteSize, mebibytes, percentage } from "../terminal/format.js";
import { properties, section, table } from "../terminal/layout.js";
import type { Text } from "../terminal/text.js";

export interface NodeUsage {
  readonly host: HostUsage;
  readonly allocations: readonly ResourceUsage[];
}

/** Each takes a connection, of which a process may have only so many. */
const MOST_AT_ONCE = 200;

export async function usageOf(
  drover: Drover,
  node: Node,
  placed: readonly Allocation[],
  options: CallOptions,
): Promise<NodeUsage> {
  const running = placed.filter(({ ClientStatus }) => ClientStatus === "running");
  const waiting = running.values();
  const allocations: ResourceUsage[] = [];
  async function askInTurn(): Promise<void> {
    for (const { ID: id } of waiting) {
      const usage = await unlessMissing(drover.allocations.stats({ id }, options));
      if (usage) allocations.push(usage.ResourceUsage);
    }
  }
  const [host] = await Promise.all([
    drover.nodes.stats({ node_id: node.ID }, options),
    ...running.slice(0, MOST_AT_ONCE).map(askInTurn),
  ]);
  return { host, allocations };
}

export function describeUtilization(
  { NodeResources: all, ReservedResources: kept }: Node,
  { host, allocations }: NodeUsage,
): Text[] {
  const sum = (amount: (usage: ResourceUsage) => number): number =>
    allocations.reduce((total, one) => total + amount(one), 0);
  const { Memory, AllocDirStats: disk } = host;
  return [
    ...section(
      "Allocation Resource Utilization",
      table([
        ["CPU", "Memory"],
        [
          `${Math.floor(sum(({ CpuStats }) => CpuStats.TotalTicks))}/${all.Cpu.CpuShares - kept.Cpu.CpuShares} MHz`,
          `${byteSize(sum(memoryInUse))}/${mebibytes(all.Memory.MemoryMB - kept.Memory.MemoryMB)}`,
        ],
      ]),
    ),
    ...section(
      "Host Resource Utilization",
      table([
        ["CPU", "Memory", "Disk"],
        [
          `${Math.floor(host.CPUTicksConsumed)}/${all.Cpu.CpuShares} MHz`,
          `${byteSize(Memory.Used)}/${byteSize(Memory.Total)}`,
          `${byteSize(disk.Used)}/${byteSize(disk.Size)}`,
        ],
      ]),
    ),
  ];
}

export function describeMachine({ CPU, Memory, DiskStats }: HostUsage): Text[] {
  const apart = (blocks: readonly string[][]): string[] => blocks.flatMap((lines) => ["", ...lines]).slice(1);
  const cores = CPU.map((core) =>
    properties([
      ["CPU", core.CPU],
      ...(["User", "System", "Idle"] as const).map((key) => [key, percentage(core[key])] as const),
    ]),
  );
  const memory = properties(
    (["Total", "Available", "Used", "Free"] as const).map((key) => [key, byteSize(Memory[key])]),
  );
  const disks = DiskStats.map((disk) =>
    properties([
      ["Device", disk.Device],
      ["MountPoint", disk.Mountpoint],
      ...(["Size", "Used", "Available"] as const).map((key) => [key, byteSize(disk[key])] as const),
      ["Used Percent", percentage(disk.UsedPercent)],
      ["Inodes Percent", percentage(disk.InodesUsedPercent)],
    ]),
  );
  return [
    ...section("CPU Stats", apart(cores)),
    ...section("Memory Stats", memory),
    ...section("Disk Stats", apart(disks)),
  ];
}
