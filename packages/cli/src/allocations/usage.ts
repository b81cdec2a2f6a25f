import { formatDuration, nanos } from "@drover/base";
import type { AllocationUsage } from "@drover/sdk";
import { byteSize, percentage } from "../terminal/format.js";
import { section, table } from "../terminal/layout.js";
import type { Text } from "../terminal/text.js";

export type ResourceUsage = AllocationUsage["ResourceUsage"];

/** Under cgroups v2, a container's RSS may not be known. */
export function memoryInUse({ MemoryStats: { RSS, Usage } }: ResourceUsage): number {
  return RSS || Usage;
}

/** All that the task's driver measures. */
export function describeUsage({ MemoryStats: memory, CpuStats: cpu }: ResourceUsage): Text[] {
  const measured = (names: readonly string[], figures: Record<string, string | number>): string[] => {
    const shown = Object.entries(figures).filter(([name]) => names.includes(name));
    return table([shown.map(([name]) => name), shown.map(([, figure]) => figure)]);
  };
  return [
    ...section(
      "Memory Stats",
      measured(memory.Measured, {
        Cache: byteSize(memory.Cache),
        "Max Usage": byteSize(memory.MaxUsage),
        RSS: byteSize(memory.RSS),
        Swap: byteSize(memory.Swap),
        Usage: byteSize(memory.Usage),
      }),
    ),
    ...section(
      "CPU Stats",
      measured(cpu.Measured, {
        Percent: percentage(cpu.Percent),
        "System Mode": percentage(cpu.SystemMode),
        "Throttled Periods": cpu.ThrottledPeriods,
        "Throttled Time": formatDuration(nanos(cpu.ThrottledTime)),
        "User Mode": percentage(cpu.UserMode),
      }),
    ),
  ];
}
