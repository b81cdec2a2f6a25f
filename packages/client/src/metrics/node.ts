// What a node holds, and what room it has left.
import { type Dictionary, type Gauge, gauge } from "@drover/base";
import { type Capacity, type Eligibility, type Fingerprint, peakOf } from "@drover/model";
import type { AllocationRunner } from "../allocations/allocation-runner.js";

export function nodeLabels(
  node: Fingerprint,
  isRegistered: boolean,
  eligibility: Eligibility,
): Dictionary<string> {
  return {
    node_id: node.ID,
    datacenter: node.Datacenter,
    node_class: node.NodeClass || "none",
    node_pool: node.NodePool,
    node_status: isRegistered ? "ready" : "initializing",
    node_scheduling_eligibility: eligibility,
  };
}

export function* allocationGauges(node: Fingerprint, runners: Iterable<AllocationRunner>): Iterable<Gauge> {
  const allocations = { blocked: 0, pending: 0, running: 0, terminal: 0 };
  const tasks = { pending: 0, running: 0, dead: 0 };
  const allocated = { cpu: 0, memory: 0, disk: 0 };
  for (const runner of runners) {
    const states = runner.tasks.map(({ record }) => record.state.State);
    for (const state of states) tasks[state]++;
    if (runner.ended.isSet) {
      allocations.terminal++;
      continue;
    }
    allocations[states.includes("running") ? "running" : runner.isBlocked ? "blocked" : "pending"]++;
    const { AllocatedResources } = runner.assignment;
    const { cpuMhz, memoryMiB } = peakOf(AllocatedResources);
    allocated.cpu += cpuMhz;
    allocated.memory += memoryMiB;
    allocated.disk += AllocatedResources.Shared.DiskMB;
  }
  const [total, reserved] = [amountsOf(node.NodeResources), amountsOf(node.ReservedResources)];
  const left = (key: keyof typeof allocated): number => total[key] - reserved[key] - allocated[key];
  const unallocated = { cpu: left("cpu"), memory: left("memory"), disk: left("disk") };
  for (const [family, figures] of Object.entries({ allocations, tasks, allocated, unallocated }))
    for (const [name, value] of Object.entries<number>(figures))
      yield gauge(`nomad.client.${family}.${name}`, value);
}

export function coreMhzOf({ NodeResources: { Cpu } }: Fingerprint): number {
  return Cpu.CpuShares / Math.max(1, Cpu.TotalCpuCores);
}

function amountsOf({ Cpu, Memory, Disk }: Capacity): Record<"cpu" | "memory" | "disk", number> {
  return { cpu: Cpu.CpuShares, memory: Memory.MemoryMB, disk: Disk.DiskMB };
}
