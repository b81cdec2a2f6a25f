// What is in use on a node, which only the node can tell.
import type { HostUsage, Node } from "@drover/sdk";
import { memoryInUse } from "../allocations/usage.js";
import { byteSize, mebibytes, percentage } from "../terminal/format.js";
import { properties, section, table } from "../terminal/layout.js";
import type { Text } from "../terminal/text.js";

export function describeUtilization(
  { NodeResources: all, ReservedResources: kept }: Node,
  host: HostUsage,
): Text[] {
  const { Memory, AllocDirStats: disk, TaskUsage: tasks } = host;
  return [
    ...section(
      "Allocation Resource Utilization",
      tasks
        ? table([
            ["CPU", "Memory"],
            [
              `${Math.floor(tasks.CpuStats.TotalTicks)}/${all.Cpu.CpuShares - kept.Cpu.CpuShares} MHz`,
              `${byteSize(memoryInUse(tasks))}/${mebibytes(all.Memory.MemoryMB - kept.Memory.MemoryMB)}`,
            ],
          ])
        : [],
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
