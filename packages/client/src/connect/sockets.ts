// A group in a network of its own cannot reach the Consul agent on the host's loopback. So it gets two sockets.
import { dirname } from "node:path";
import { formatPeerAddress, parsePeerAddress, type PeerAddress } from "@drover/base";
import type { ConsulSettings } from "@drover/consul";
import { hasNamespace, usesConnect } from "@drover/model";
import type { AllocationContext } from "../allocations/context.js";
import { hasBegun } from "../allocations/lifecycle.js";
import type { Destination } from "../files/destination.js";
import { SHARED_FOLDER } from "../files/layout.js";
import { canBeDialled } from "../files/listeners.js";
import type { Hook } from "../hooks.js";

const USUAL_GRPC_PORT = 8502;
const PROTOCOLS = ["grpc", "http"] as const;
type Protocol = (typeof PROTOCOLS)[number];

export const consulSockets: Hook<AllocationContext> = {
  name: "consul sockets",
  async setUp(allocation) {
    const { node, tasks } = allocation;
    const { mesh, consul } = node.host;
    if (!mesh || !consul || !hasSockets(allocation)) return;
    for (const protocol of PROTOCOLS)
      await mesh
        .relay(placeOf(allocation, protocol), () => directAddress(allocation, consul.settings, protocol))
        .catch((err: unknown) => {
          // Tasks that run can do without news of the mesh better than they can do with being stopped.
          if (!tasks.some(hasBegun)) throw err;
          node.world.log.warn(
            { err, allocation: allocation.assignment.ID },
            "cannot open a socket to Consul",
          );
        });
  },
  async tearDown(allocation) {
    if (hasSockets(allocation))
      for (const protocol of PROTOCOLS) allocation.node.host.mesh?.endRelay(placeOf(allocation, protocol));
  },
};

export function hasSockets({ group }: AllocationContext): boolean {
  return usesConnect(group) && group.Networks.some(hasNamespace);
}

/** Where a task reaches Consul. `shared` is that folder as the task sees it. */
export function consulAddressFor(
  allocation: AllocationContext,
  settings: ConsulSettings,
  protocol: Protocol,
  shared: string,
): string {
  if (!hasSockets(allocation)) return formatPeerAddress(directAddress(allocation, settings, protocol));
  const name = `tmp/${nameOf(protocol)}`;
  // Only a task that sees the host's files can have so long a path, and it starts in its own folder.
  return `unix://${canBeDialled(`${shared}/${name}`) ? shared : `/proc/self/cwd/../${SHARED_FOLDER}`}/${name}`;
}

function directAddress(
  { node }: AllocationContext,
  settings: ConsulSettings,
  protocol: Protocol,
): PeerAddress {
  const { address, grpcAddress } = settings;
  if (protocol === "http") return address;
  const found = Number(node.fingerprint().Attributes["consul.grpc"]);
  const usual = { port: found > 0 ? found : USUAL_GRPC_PORT, usesTls: address.usesTls };
  if (grpcAddress !== "") return parsePeerAddress(grpcAddress, usual);
  return { host: "host" in address ? address.host : "127.0.0.1", ...usual };
}

function placeOf({ folder }: AllocationContext, protocol: Protocol): Destination {
  return {
    root: dirname(folder.pathsOf(SHARED_FOLDER).shared),
    steps: [SHARED_FOLDER, "tmp", nameOf(protocol)],
  };
}

function nameOf(protocol: Protocol): string {
  return `consul_${protocol}.sock`;
}
