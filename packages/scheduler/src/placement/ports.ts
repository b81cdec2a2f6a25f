import type { AllocatedPort, Network, Port } from "@drover/model";
import { collision, isFree, type Room } from "./room.js";

/**
 * Gives each of a network's ports a number and the first address on which it is free; or says what ran
 * out. `draw` picks where the search for a dynamic port starts, below the bound that it is given.
 */
export function assignPorts(
  room: Room,
  network: Network,
  draw: (bound: number) => number,
): AllocatedPort[] | string {
  const { addresses } = room.capacity;
  if (addresses.length === 0) return "network: no addresses available";
  const assigned: AllocatedPort[] = [];

  for (const port of network.ReservedPorts) {
    const free = addresses
      .map((address) => allocated(port, address, port.Value))
      .find((one) => isFree(room, one));
    if (!free) return collision(port);
    assigned.push(free);
  }
  for (const port of network.DynamicPorts) {
    const free = dynamicPort(room, port, assigned, draw);
    if (!free) return "network: dynamic port selection failed";
    assigned.push(free);
  }
  return assigned;
}

function dynamicPort(
  { node, capacity, used }: Room,
  port: Port,
  assigned: readonly AllocatedPort[],
  draw: (bound: number) => number,
): AllocatedPort | undefined {
  const { MinDynamicPort: lowest, MaxDynamicPort: highest } = node.NodeResources;
  const span = highest - lowest + 1;
  const start = draw(span);
  for (const address of capacity.addresses) {
    const held = new Set(
      [...used.ports, ...assigned].filter((one) => one.HostIP === address).map((one) => one.Value),
    );
    for (let step = 0; step < span; step++) {
      const value = lowest + ((start + step) % span);
      if (!held.has(value) && !capacity.reservedPorts.has(value)) return allocated(port, address, value);
    }
  }
  return undefined;
}

function allocated({ Label, To }: Port, HostIP: string, Value: number): AllocatedPort {
  return { Label, HostIP, Value, To: To === -1 ? Value : To };
}
