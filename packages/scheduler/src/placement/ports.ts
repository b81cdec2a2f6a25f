import type { AllocatedPort, Port, PortRequest } from "@drover/model";
import { propertyReader } from "./conditions.js";
import { collision, heldOn, type HostAddress, type Room } from "./room.js";

/** Picks where the search for dynamic ports starts, below the bound that it is given. */
export type Draw = (bound: number) => number;

/** Gives each port a number and the first address on which it is free; or says what ran out. */
export function assignPorts(room: Room, ports: readonly PortRequest[], draw: Draw): AllocatedPort[] | string {
  const poolsOf = poolsOn(room);
  const assigned: AllocatedPort[] = [];
  for (const port of ports) {
    if (port.Value === 0) continue;
    const pool = poolsOf(port).find((one) => one.take(port.Value));
    if (!pool) return collision(port);
    assigned.push(allocated(port, pool.ip, port.Value));
  }
  for (const port of ports) {
    if (port.Value !== 0) continue;
    const free = dynamicPort(port, poolsOf(port), draw);
    if (!free) return "network: dynamic port selection failed";
    assigned.push(free);
  }
  return assigned;
}

/** The ports of one address. Its dynamic range is gone through once, however many are asked for. */
class Pool {
  readonly ip: string;
  readonly #room: Room;
  readonly #reserved: ReadonlySet<number>;
  readonly #held: Set<number>;
  #start: number | undefined;
  #tried = 0;

  constructor(room: Room, { ip, reservedPorts }: HostAddress) {
    this.ip = ip;
    this.#room = room;
    this.#reserved = reservedPorts;
    this.#held = heldOn(room, ip);
  }

  /** Tells whether it was free. */
  take(value: number): boolean {
    if (!this.#isFree(value)) return false;
    this.#held.add(value);
    return true;
  }

  /** Gives none twice. Static ports must have been taken first. */
  nextDynamic(draw: Draw): number | undefined {
    const { MinDynamicPort: lowest, MaxDynamicPort: highest } = this.#room.node.NodeResources;
    const span = highest - lowest + 1;
    this.#start ??= draw(span);
    while (this.#tried < span) {
      const value = lowest + ((this.#start + this.#tried++) % span);
      if (this.#isFree(value)) return value;
    }
    return undefined;
  }

  #isFree(value: number): boolean {
    return !this.#held.has(value) && !this.#reserved.has(value);
  }
}

/** A host network may be named by a property of the node, and may share an address with another. */
function poolsOn(room: Room): (port: Port) => readonly Pool[] {
  const pools: Pool[] = [];
  const poolAt = (address: HostAddress): Pool => {
    let pool = pools.find(({ ip }) => ip === address.ip);
    if (!pool) pools.push((pool = new Pool(room, address)));
    return pool;
  };
  const byNetwork = new Map<string, readonly Pool[]>();
  return ({ HostNetwork }) => {
    let found = byNetwork.get(HostNetwork);
    if (!found) {
      const name = propertyReader(HostNetwork)(room.node);
      found = room.capacity.addresses.filter(({ network }) => network === name).map(poolAt);
      byNetwork.set(HostNetwork, found);
    }
    return found;
  };
}

function dynamicPort(port: PortRequest, pools: readonly Pool[], draw: Draw): AllocatedPort | undefined {
  for (const pool of pools) {
    const value = pool.nextDynamic(draw);
    if (value !== undefined) return allocated(port, pool.ip, value);
  }
  return undefined;
}

function allocated({ Label, To, Task }: PortRequest, HostIP: string, Value: number): AllocatedPort {
  const port = { Label, HostIP, Value, To: To === -1 ? Value : To };
  return Task === undefined ? port : { Task, ...port };
}
