import type { Dictionary, Timestamp } from "@drover/base";
import type { CsiInfo } from "../storage/plugin.js";
import type { NodeDevices } from "./device.js";
import type { DrainRecord, DrainStrategy } from "./drain.js";
import type { Indexed } from "./row.js";

export type NodeStatus = "initializing" | "ready" | "down" | "disconnected";
export type Eligibility = "eligible" | "ineligible";

export interface DriverInfo {
  readonly Detected: boolean;
  readonly Healthy: boolean;
  readonly HealthDescription: string;
  readonly Attributes: Dictionary<string>;
}

export interface NodeAddress {
  readonly Family: "ipv4" | "ipv6";
  /** The host network that it belongs to; "default" unless configured. */
  readonly Alias: string;
  readonly Address: string;
  /** Kept free on this address alone, as in "22,80,8500-8600". */
  readonly ReservedPorts: string;
}

export interface NodeNetwork {
  /** "host" for an interface. Any other is a mode that groups can ask for, and has no device or address. */
  readonly Mode: string;
  readonly Device: string;
  readonly Addresses: readonly NodeAddress[];
}

export interface HostVolume {
  readonly Name: string;
  readonly Path: string;
  readonly ReadOnly: boolean;
  /** Only a dynamic one has it. */
  readonly ID?: string;
}

export interface Capacity {
  /** In MHz. */
  readonly Cpu: { readonly CpuShares: number };
  readonly Memory: { readonly MemoryMB: number };
  readonly Disk: { readonly DiskMB: number };
}

export interface NodeResources extends Capacity {
  readonly Cpu: Capacity["Cpu"] & {
    /** How many cores the MHz are divided among. */
    readonly TotalCpuCores: number;
    /** Those that a task may have to itself. */
    readonly ReservableCpuCores: readonly number[];
  };
  readonly Devices: readonly NodeDevices[];
  readonly NodeNetworks: readonly NodeNetwork[];
  readonly MinDynamicPort: number;
  readonly MaxDynamicPort: number;
}

/** What the machine keeps for itself. */
export interface ReservedResources extends Capacity {
  /** The cores' share is kept as well as `CpuShares`. */
  readonly Cpu: Capacity["Cpu"] & { readonly ReservedCpuCores: readonly number[] };
  /** As in "22,80,8500-8600". */
  readonly Networks: { readonly ReservedHostPorts: string };
}

/** All that a client says about its machine. */
export interface Fingerprint {
  readonly ID: string;
  readonly Name: string;
  readonly Datacenter: string;
  readonly NodeClass: string;
  readonly NodePool: string;
  /** `host:port` of its own HTTP API; empty if it has none. */
  readonly HTTPAddr: string;
  /** Whether that API speaks TLS. Nomad's CLI dials it for logs and exec. */
  readonly TLSEnabled: boolean;
  readonly FeatureLevel: number;
  readonly Attributes: Dictionary<string>;
  readonly Meta: Dictionary<string>;
  readonly Drivers: Dictionary<DriverInfo>;
  readonly HostVolumes: Dictionary<HostVolume>;
  /** By plugin. */
  readonly CSIControllerPlugins: Dictionary<CsiInfo>;
  readonly CSINodePlugins: Dictionary<CsiInfo>;
  /** What the machine is called in other systems, such as its cloud. */
  readonly Links: Dictionary<string>;
  readonly NodeResources: NodeResources;
  readonly ReservedResources: ReservedResources;
}

export interface NodeEvent {
  readonly Subsystem: string;
  readonly Message: string;
  readonly Details: Dictionary<string> | null;
  readonly Timestamp: Timestamp;
  readonly CreateIndex: number;
}

export interface Node extends Fingerprint, Indexed {
  readonly Status: NodeStatus;
  readonly StatusDescription: string;
  /** In Unix seconds. */
  readonly StatusUpdatedAt: number;
  readonly SchedulingEligibility: Eligibility;
  /** Whether it has a `DrainStrategy`. A draining node is always ineligible. */
  readonly Drain: boolean;
  readonly DrainStrategy: DrainStrategy | null;
  readonly LastDrain: DrainRecord | null;
  readonly Events: readonly NodeEvent[];
}

/** Whether it has missed its heartbeat, and has not been heard from since. */
export function isSilent({ Status }: Pick<Node, "Status">): boolean {
  return Status === "down" || Status === "disconnected";
}

export function takesPlacements(node: Node): boolean {
  return node.Status === "ready" && node.SchedulingEligibility === "eligible";
}

/** What a node has for allocations, once it has kept its own share. */
export function offeredBy(
  total: NodeResources,
  kept: ReservedResources,
): Record<"cpuMhz" | "memoryMiB" | "diskMiB" | "coreMhz", number> {
  const coreMhz = Math.floor(total.Cpu.CpuShares / Math.max(1, total.Cpu.TotalCpuCores));
  return {
    cpuMhz: total.Cpu.CpuShares - kept.Cpu.CpuShares - coreMhz * kept.Cpu.ReservedCpuCores.length,
    memoryMiB: total.Memory.MemoryMB - kept.Memory.MemoryMB,
    diskMiB: total.Disk.DiskMB - kept.Disk.DiskMB,
    coreMhz,
  };
}

/** Reads "22,80,8500-8600"; undefined if it is malformed. */
export function parsePortRanges(text: string): number[] | undefined {
  return parseRanges(text, 1, 65535);
}

/** Reads "0-3,8"; undefined if it is malformed. */
export function parseCoreRanges(text: string): number[] | undefined {
  return parseRanges(text, 0, 65535);
}

/** Writes "0-3,8". */
export function formatCoreRanges(cores: readonly number[]): string {
  const all = new Set(cores);
  const firsts = [...all].filter((core) => !all.has(core - 1)).sort((a, b) => a - b);
  return firsts
    .map((first) => {
      let last = first;
      while (all.has(last + 1)) last++;
      return last === first ? String(first) : `${first}-${last}`;
    })
    .join(",");
}

function parseRanges(text: string, lowest: number, highest: number): number[] | undefined {
  const numbers = new Set<number>();
  for (const range of text.split(",").filter((part) => part.trim() !== "")) {
    const [, first, last = first] = /^\s*(\d+)\s*(?:-\s*(\d+)\s*)?$/.exec(range) ?? [];
    if (!(Number(first) >= lowest && Number(first) <= Number(last) && Number(last) <= highest))
      return undefined;
    for (let one = Number(first); one <= Number(last); one++) numbers.add(one);
  }
  return [...numbers];
}
