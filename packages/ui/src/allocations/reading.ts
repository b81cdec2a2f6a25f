// What the pages of an allocation and of its tasks both ask.
import type { Allocation, AllocationUsage, ResourceUsage } from "@drover/sdk/browser";
import { type Query, useQuery } from "../live/query.js";
import { useSession } from "../live/session.js";
import type { Crumb } from "../parts/page.js";
import { SAMPLE_MS, type Usage } from "../parts/usage.js";
import { paths } from "../routing/paths.js";

export function useAllocation(id: string): Query<Allocation> {
  const { lacks } = useSession();
  return useQuery((drover, options) => drover.allocations.read({ id }, options), [id], {
    on: [`Allocation:${id}`],
    lack: lacks("allocations.read"),
  });
}

/** Null while nothing runs. */
export function useUsage({ ID: id, ClientStatus }: Allocation): Query<AllocationUsage | null> {
  const runs = ClientStatus === "running";
  return useQuery(
    async (drover, options) => (runs ? drover.allocations.stats({ id }, options) : null),
    [id, runs],
    { everyMs: SAMPLE_MS },
  );
}

export function usageIn({ CpuStats, MemoryStats }: ResourceUsage): Usage {
  // Under cgroups v2, a container's RSS may not be known.
  return { cpuMhz: CpuStats.TotalTicks, memoryBytes: MemoryStats.RSS || MemoryStats.Usage };
}

export function crumbsOf(allocation: Allocation | undefined): Crumb[] {
  if (!allocation) return [["Allocations", "/ui/allocations"]];
  return [
    ["Jobs", "/ui/jobs"],
    [allocation.JobID, paths.job(allocation.JobID, allocation.Namespace)],
  ];
}
