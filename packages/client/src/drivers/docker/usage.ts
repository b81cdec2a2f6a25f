import type { Dictionary } from "@drover/base";
import type { RunUsage } from "../driver.js";

/** A container's statistics. CPU time is in nanoseconds, and the names in `stats` are its cgroup's, v1 or v2. */
export interface Stats {
  readonly memory_stats: {
    readonly usage?: number;
    readonly max_usage?: number;
    readonly stats?: Dictionary<number>;
  };
  readonly cpu_stats: {
    readonly cpu_usage: { readonly usage_in_usermode: number; readonly usage_in_kernelmode: number };
    readonly throttling_data: { readonly throttled_periods: number; readonly throttled_time: number };
  };
}

/** Undefined for a container that does not run, whose statistics are empty. */
export function usageIn({ memory_stats, cpu_stats }: Stats): RunUsage | undefined {
  const { usage, max_usage, stats } = memory_stats;
  if (usage === undefined || !stats) return undefined;
  return {
    rssBytes: stats.total_rss ?? stats.anon ?? 0,
    cacheBytes: stats.total_cache ?? stats.file ?? 0,
    swapBytes: stats.total_swap ?? 0,
    totalBytes: usage,
    ...(max_usage !== undefined && { peakBytes: max_usage }),
    userMs: cpu_stats.cpu_usage.usage_in_usermode / 1e6,
    systemMs: cpu_stats.cpu_usage.usage_in_kernelmode / 1e6,
    throttledPeriods: cpu_stats.throttling_data.throttled_periods,
    throttledMs: cpu_stats.throttling_data.throttled_time / 1e6,
  };
}
