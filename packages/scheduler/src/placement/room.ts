// What a node has, what is taken, and whether more fits. Schedulers and the plan applier both ask
// `shortfall`, so they cannot disagree.
import {
  type AllocatedPort,
  type AllocatedResources,
  type Node,
  parsePortRanges,
  type PlacementBatch,
} from "@drover/model";

export interface Claim {
  readonly cpuMhz: number;
  readonly memoryMiB: number;
  readonly diskMiB: number;
  readonly ports: readonly AllocatedPort[];
}

/** What a node offers to allocations, once it has kept its own share. */
export interface Capacity extends Omit<Claim, "ports"> {
  readonly addresses: readonly string[];
  readonly reservedPorts: ReadonlySet<number>;
}

export interface Room {
  readonly node: Node;
  readonly capacity: Capacity;
  /** A port appears twice while an allocation waits for the one that it replaces to exit. */
  readonly used: Claim;
}

const NO_CLAIM: Claim = { cpuMhz: 0, memoryMiB: 0, diskMiB: 0, ports: [] };

export function roomOn(node: Node, used: Claim = NO_CLAIM): Room {
  const { NodeResources: total, ReservedResources: kept } = node;
  const capacity = {
    cpuMhz: total.Cpu.CpuShares - kept.Cpu.CpuShares,
    memoryMiB: total.Memory.MemoryMB - kept.Memory.MemoryMB,
    diskMiB: total.Disk.DiskMB - kept.Disk.DiskMB,
    addresses: total.NodeNetworks.flatMap(({ Addresses }) => Addresses)
      .filter(({ Alias }) => Alias === "default")
      .map(({ Address }) => Address),
    reservedPorts: new Set(parsePortRanges(kept.Networks.ReservedHostPorts)),
  };
  return { node, capacity, used };
}

export function claimOf({ Tasks, Shared }: AllocatedResources): Claim {
  let [cpuMhz, memoryMiB] = [0, 0];
  for (const { Cpu, Memory } of Object.values(Tasks)) {
    cpuMhz += Cpu.CpuShares;
    memoryMiB += Memory.MemoryMB;
  }
  return { cpuMhz, memoryMiB, diskMiB: Shared.DiskMB, ports: Shared.Ports };
}

/** What each new allocation of a plan asks of which node. */
export function* claimsIn(
  batches: readonly PlacementBatch[],
): Iterable<{ allocationId: string; nodeId: string; claim: Claim }> {
  for (const { Resources, Allocations } of batches) {
    const shared = claimOf(Resources);
    for (const { ID, NodeID, Ports } of Allocations)
      yield {
        allocationId: ID,
        nodeId: NodeID,
        claim: Ports.length > 0 ? { ...shared, ports: Ports } : shared,
      };
  }
}

export function taking({ node, capacity, used }: Room, claim: Claim): Room {
  const ports = claim.ports.length > 0 ? [...used.ports, ...claim.ports] : used.ports;
  return { node, capacity, used: sum(used, claim, 1, ports) };
}

export function freeing({ node, capacity, used }: Room, claim: Claim): Room {
  let { ports } = used;
  for (const port of claim.ports) {
    const at = ports.findIndex((held) => isSamePort(held, port));
    if (at >= 0) ports = ports.toSpliced(at, 1);
  }
  return { node, capacity, used: sum(used, claim, -1, ports) };
}

/** What would run out, in the words that metrics show; undefined if the claim fits. */
export function shortfall(room: Room, claim: Claim): string | undefined {
  const { capacity, used } = room;
  if (used.cpuMhz + claim.cpuMhz > capacity.cpuMhz) return "cpu";
  if (used.memoryMiB + claim.memoryMiB > capacity.memoryMiB) return "memory";
  if (used.diskMiB + claim.diskMiB > capacity.diskMiB) return "disk";
  for (const port of claim.ports) if (!isFree(room, port)) return collision(port);
  return undefined;
}

export function isFree({ capacity, used }: Room, port: AllocatedPort): boolean {
  return (
    capacity.addresses.includes(port.HostIP) &&
    !capacity.reservedPorts.has(port.Value) &&
    !used.ports.some((held) => isSamePort(held, port))
  );
}

export function collision({ Label, Value }: Pick<AllocatedPort, "Label" | "Value">): string {
  return `network: reserved port collision ${Label}=${Value}`;
}

function isSamePort(a: AllocatedPort, b: AllocatedPort): boolean {
  return a.Value === b.Value && a.HostIP === b.HostIP;
}

function sum(a: Claim, b: Claim, sign: number, ports: Claim["ports"]): Claim {
  return {
    cpuMhz: a.cpuMhz + sign * b.cpuMhz,
    memoryMiB: a.memoryMiB + sign * b.memoryMiB,
    diskMiB: a.diskMiB + sign * b.diskMiB,
    ports,
  };
}
