import { formatAddress, parseAddress, type World } from "@drover/base";
import type { NodeSimulation } from "@drover/client";
import { complete } from "@drover/model";
import { Certificates, type RpcTls } from "@drover/rpc";
import { DEFAULT_RPC_PORT } from "./config/schema/network.js";
import { Tls } from "./config/schema/tls.js";
import { networked, realWorld } from "./system-world.js";
import { loadMaterial } from "./tls/material.js";

/** As in a client's configuration. */
type SimulationTls = Pick<Tls, "CAFile" | "CertFile" | "KeyFile" | "VerifyServerHostname"> & {
  readonly region: string;
};

/** Loads a real cluster's servers with nodes that run nothing. */
export async function runSimulatedNodes(
  { tls, ...simulation }: NodeSimulation & { readonly tls: SimulationTls | undefined },
  signal: AbortSignal,
  onRegistered: () => void,
): Promise<void> {
  const { simulateNodes } = await import("@drover/client");
  const servers = simulation.servers.map((server) => formatAddress(parseAddress(server, DEFAULT_RPC_PORT)));
  const bare = await realWorld({ level: "warn", json: false });
  const world = await networked(bare, { tls: tls && (await clientTls(bare, tls)) });
  await simulateNodes(world, { ...simulation, servers }, signal, onRegistered);
}

async function clientTls(world: World, { region, ...settings }: SimulationTls): Promise<RpcTls> {
  const tls = complete(Tls, { ...settings, EnableRPC: true });
  return {
    certificates: new Certificates(await loadMaterial(world, tls, { role: "client", region })),
    region: tls.VerifyServerHostname ? region : undefined,
    isUpgrading: false,
  };
}
