import { formatAddress, parseAddress } from "@drover/base";
import type { NodeSimulation } from "@drover/client";
import { DEFAULT_RPC_PORT } from "./config/schema/network.js";
import { systemWorld } from "./system-world.js";

/** Loads a real cluster's servers with nodes that run nothing. */
export async function runSimulatedNodes(
  simulation: NodeSimulation,
  signal: AbortSignal,
  onRegistered: () => void,
): Promise<void> {
  const { simulateNodes } = await import("@drover/client");
  const servers = simulation.servers.map((server) => formatAddress(parseAddress(server, DEFAULT_RPC_PORT)));
  const world = await systemWorld({ level: "warn", json: false });
  await simulateNodes(world, { ...simulation, servers }, signal, onRegistered);
}
