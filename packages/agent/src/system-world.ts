import type { Introspection } from "@drover/api";
import { gzip } from "@drover/archive";
import {
  createLogger,
  type LogControl,
  type LogSettings,
  systemClock,
  systemRandom,
  type World,
} from "@drover/base";
import type { Consul } from "@drover/consul";
import { grpcNetwork, type Sealing, sealedNetwork, type Transport } from "@drover/rpc";
import type { ServerWorld } from "@drover/server";

export interface SystemWorld extends ServerWorld {
  /** What `network` was made with. Raft's thread makes its own from it. */
  readonly transport: Transport;
}

export interface AgentWorld extends SystemWorld {
  readonly consul: Consul;
  readonly logging: LogControl;
  readonly introspection: Introspection;
}

/** The real clock, randomness and log. */
export async function realWorld(logSettings: LogSettings): Promise<World> {
  return { clock: systemClock, random: systemRandom, log: await createLogger(logSettings) };
}

/** Only a server has a `sealing`. */
export async function networked(world: World, transport: Transport, sealing?: Sealing): Promise<SystemWorld> {
  const open = await grpcNetwork(world.log, transport);
  const network = sealing ? sealedNetwork(open, world.random, sealing) : open;
  return { ...world, network, transport, compression: gzip };
}
