// What a node has, what is taken, and whether more fits. Schedulers and the plan applier both ask
// `shortfall`, so they cannot disagree.
import { groupBy } from "@drover/base";
import {
  type AllocatedPort,
  type AllocatedResources,
  type DeviceKind,
  type Node,
  offeredBy,
  parsePortRanges,
  peakOf,
  type Placement,
  type PlacementBatch,
  resourcesGiven,
} from "@drover/model";

export interface Amounts {
  readonly cpuMhz: number;
  readonly memoryMiB: number;
  readonly diskMiB: number;
}

export interface Claim extends Amounts {
  readonly ports: readonly AllocatedPort[];
  readonly cores: readonly number[];
  /** By `deviceKey`. */
  readonly devices: readonly string[];
}

export interface HostAddress {
  readonly network: string;
  readonly ip: string;
  readonly reservedPorts: ReadonlySet<number>;
}

/** What a node offers to allocations, once it has kept its own share. */
export interface Capacity extends Amounts, Pick<Claim, "cores" | "devices"> {
  readonly coreMhz: number;
  readonly addresses: readonly HostAddress[];
}

export interface Room {
  readonly node: Node;
  readonly capacity: Capacity;
  /** A port, core or device appears twice while an allocation waits for the one that it replaces to exit. */
  readonly used: Claim;
}

const NONE: readonly never[] = [];
const NO_CLAIM: Claim = { cpuMhz: 0, memoryMiB: 0, diskMiB: 0, ports: NONE, cores: NONE, devices: NONE };
export const NO_DEVICES_FREE = "devices: no devices match request";

export function roomOn(node: Node, used: Claim = NO_CLAIM): Room {
  const { NodeResources: total, ReservedResources: kept } = node;
  const { cpuMhz, memoryMiB, diskMiB, coreMhz } = offeredBy(total, kept);
  const addresses = total.NodeNetworks.flatMap(({ Addresses }) => Addresses);
  // One address can be in several host networks, and what any of them keeps on it is kept.
  const reservedOn = (ip: string): string =>
    addresses.reduce(
      (list, one) => (one.Address === ip ? `${list},${one.ReservedPorts}` : list),
      kept.Networks.ReservedHostPorts,
    );
  const capacity = {
    cpuMhz,
    memoryMiB,
    diskMiB,
    coreMhz,
    cores: total.Cpu.ReservableCpuCores.filter((core) => !kept.Cpu.ReservedCpuCores.includes(core)),
    devices: total.Devices.flatMap((kind) =>
      kind.Instances.filter(({ Healthy }) => Healthy).map(({ ID }) => deviceKey(kind, ID)),
    ),
    addresses: addresses.map(({ Alias: network, Address: ip }) => ({
      network,
      ip,
      reservedPorts: new Set(parsePortRanges(reservedOn(ip))),
    })),
  };
  return { node, capacity, used };
}

export function deviceKey({ Vendor, Type, Name }: DeviceKind, id: string): string {
  return `${Vendor}/${Type}/${Name}\0${id}`;
}

export function claimOf(resources: AllocatedResources): Claim {
  const { Tasks, Shared } = resources;
  const { cpuMhz, memoryMiB } = peakOf(resources);
  let { cores, devices } = NO_CLAIM;
  for (const { Cpu, Devices } of Object.values(Tasks)) {
    cores = joined(cores, Cpu.ReservedCores);
    for (const given of Devices)
      devices = joined(
        devices,
        given.DeviceIDs.map((id) => deviceKey(given, id)),
      );
  }
  return { cpuMhz, memoryMiB, diskMiB: Shared.DiskMB, ports: Shared.Ports, cores, devices };
}

/** What each new allocation of a plan asks of its node. */
export function* claimsIn(
  batches: readonly PlacementBatch[],
): Iterable<{ placement: Placement; claim: Claim }> {
  for (const batch of batches) {
    const shared = claimOf(batch.Resources);
    for (const placement of batch.Allocations) {
      const resources = resourcesGiven(batch, placement);
      yield { placement, claim: resources === batch.Resources ? shared : claimOf(resources) };
    }
  }
}

export function taking({ node, capacity, used }: Room, claim: Claim): Room {
  return {
    node,
    capacity,
    used: {
      cpuMhz: used.cpuMhz + claim.cpuMhz,
      memoryMiB: used.memoryMiB + claim.memoryMiB,
      diskMiB: used.diskMiB + claim.diskMiB,
      ports: joined(used.ports, claim.ports),
      cores: joined(used.cores, claim.cores),
      devices: joined(used.devices, claim.devices),
    },
  };
}

export function freeing({ node, capacity, used }: Room, claim: Claim): Room {
  return {
    node,
    capacity,
    used: {
      cpuMhz: used.cpuMhz - claim.cpuMhz,
      memoryMiB: used.memoryMiB - claim.memoryMiB,
      diskMiB: used.diskMiB - claim.diskMiB,
      ports: without(used.ports, claim.ports, isSamePort),
      cores: without(used.cores, claim.cores, Object.is),
      devices: without(used.devices, claim.devices, Object.is),
    },
  };
}

/** What would run out, in the words that metrics show; undefined if the claim fits. */
export function shortfall(room: Room, claim: Claim): string | undefined {
  const { capacity, used } = room;
  if (used.cpuMhz + claim.cpuMhz > capacity.cpuMhz) return "cpu";
  if (used.memoryMiB + claim.memoryMiB > capacity.memoryMiB) return "memory";
  if (used.diskMiB + claim.diskMiB > capacity.diskMiB) return "disk";
  const taken = claim.ports.length > 0 && firstTaken(room, claim.ports);
  if (taken) return collision(taken);
  for (const core of claim.cores)
    if (!capacity.cores.includes(core) || used.cores.includes(core)) return "cores";
  for (const key of claim.devices)
    if (!capacity.devices.includes(key) || used.devices.includes(key)) return NO_DEVICES_FREE;
  return undefined;
}

/** The ports that are given out on one address. The set is the caller's own. */
export function heldOn({ used }: Room, ip: string): Set<number> {
  const held = new Set<number>();
  for (const { HostIP, Value } of used.ports) if (HostIP === ip) held.add(Value);
  return held;
}

function firstTaken(room: Room, ports: readonly AllocatedPort[]): AllocatedPort | undefined {
  for (const [ip, wanted] of groupBy(ports, ({ HostIP }) => HostIP)) {
    const reserved = room.capacity.addresses.find((one) => one.ip === ip)?.reservedPorts;
    const held = heldOn(room, ip);
    const taken = wanted.find(({ Value }) => !reserved || reserved.has(Value) || held.has(Value));
    if (taken) return taken;
  }
  return undefined;
}

export function collision({ Label, Value }: Pick<AllocatedPort, "Label" | "Value">): string {
  return `network: reserved port collision ${Label}=${Value}`;
}

function isSamePort(a: AllocatedPort, b: AllocatedPort): boolean {
  return a.Value === b.Value && a.HostIP === b.HostIP;
}

function joined<T>(held: readonly T[], more: readonly T[]): readonly T[] {
  return more.length > 0 ? [...held, ...more] : held;
}

/** Takes out one of each. */
function without<T>(held: readonly T[], freed: readonly T[], isSame: (a: T, b: T) => boolean): readonly T[] {
  let rest = held;
  for (const item of freed) {
    const at = rest.findIndex((one) => isSame(one, item));
    if (at >= 0) rest = rest.toSpliced(at, 1);
  }
  return rest;
}
