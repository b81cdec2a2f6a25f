import type { Dictionary, UnixNanos } from "@drover/base";

export interface NodeMeta {
  /** What jobs see: `Dynamic` laid over `Static`. */
  readonly Meta: Dictionary<string>;
  /** Set by the API. Null hides a static key. */
  readonly Dynamic: Dictionary<string | null>;
  /** From the agent's configuration. */
  readonly Static: Dictionary<string>;
}

/** The latest run of a service's check. */
export interface CheckResult {
  readonly ID: string;
  readonly Check: string;
  readonly Service: string;
  /** The allocation's name. */
  readonly Group: string;
  /** Absent for a service of the group. */
  readonly Task?: string;
  /** Updates do not wait for one of readiness. */
  readonly Mode: "healthiness" | "readiness";
  /** Only a check that was written for Consul can warn. */
  readonly Status: "pending" | "success" | "warning" | "failure";
  readonly StatusCode?: number;
  readonly Output: string;
  /** In Unix seconds. */
  readonly Timestamp: number;
}

/** In bytes. What `Measured` does not name is 0. */
export interface MemoryStats {
  readonly RSS: number;
  readonly Cache: number;
  readonly Swap: number;
  readonly Usage: number;
  readonly MaxUsage: number;
  readonly MappedFile: number;
  readonly KernelUsage: number;
  readonly KernelMaxUsage: number;
  readonly Measured: readonly string[];
}

export interface CpuStats {
  /** These three are in percent of one core. */
  readonly UserMode: number;
  readonly SystemMode: number;
  readonly Percent: number;
  /** In MHz. */
  readonly TotalTicks: number;
  /** Since the task started. The time is in nanoseconds. */
  readonly ThrottledPeriods: number;
  readonly ThrottledTime: number;
  readonly Measured: readonly string[];
}

export interface ResourceUsage {
  readonly MemoryStats: MemoryStats;
  readonly CpuStats: CpuStats;
  /** Device plugins report none. */
  readonly DeviceStats: readonly never[];
}

export interface TaskUsage {
  readonly ResourceUsage: ResourceUsage;
  /** Processes are not told apart. */
  readonly Pids: null;
  readonly Timestamp: UnixNanos;
}

export interface AllocationUsage extends Omit<TaskUsage, "Pids"> {
  /** Those that run. */
  readonly Tasks: Dictionary<TaskUsage>;
}

/** In percent, but for `TotalTicks`, which is in MHz. */
export interface CoreStats {
  readonly CPU: string;
  readonly User: number;
  readonly System: number;
  readonly Idle: number;
  readonly TotalPercent: number;
  readonly TotalTicks: number;
}

/** In bytes, and as `df` counts. */
export interface DiskStats {
  readonly Device: string;
  readonly Mountpoint: string;
  readonly Size: number;
  readonly Used: number;
  readonly Available: number;
  readonly UsedPercent: number;
  readonly InodesUsedPercent: number;
}

/** What is in use on a node's machine, by tasks or by anything else. */
export interface HostUsage {
  /** In bytes. Caches do not count as `Used`. */
  readonly Memory: Readonly<Record<"Total" | "Available" | "Used" | "Free", number>>;
  readonly CPU: readonly CoreStats[];
  /** In MHz. */
  readonly CPUTicksConsumed: number;
  readonly DiskStats: readonly DiskStats[];
  readonly AllocDirStats: DiskStats;
  readonly DeviceStats: readonly never[];
  /** What all its tasks use together, if `tasks` was asked for. Not in Nomad. */
  readonly TaskUsage?: ResourceUsage;
  /** In seconds. */
  readonly Uptime: number;
  readonly Timestamp: UnixNanos;
}
