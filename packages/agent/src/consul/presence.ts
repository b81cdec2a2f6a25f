// The agent itself in Consul. This is loaded only by one that has a `consul` block.
import { childOf, withScope } from "@drover/base";
import type { Consul } from "../config/schema/consul.js";
import type { Roles } from "../roles.js";
import type { AgentWorld } from "../system-world.js";
import { advertisementsOf } from "./advertisements.js";
import { advertise, withdraw } from "./advertising.js";
import { type Seeker, seekServers } from "./joining.js";

/** Gives what ends it, and takes the agent out of Consul. */
export function appearInConsul(outer: AgentWorld, roles: Roles, settings: Consul): () => Promise<void> {
  const world = { ...outer, log: outer.log.child({ module: "consul" }) };
  const services = settings.AutoAdvertise ? advertisementsOf(roles.config, settings) : [];
  const { controller } = childOf(new AbortController().signal);
  const ended = withScope(controller.signal, (scope) => {
    if (services.length > 0) scope.spawn("advertising", (signal) => advertise(world, services, signal));
    for (const seeker of seekersOf(roles, settings))
      scope.spawn("joining", (signal) => seekServers(world, seeker, signal));
  }).catch((err: unknown) => {
    if (!controller.signal.aborted)
      world.log.error({ err }, "no longer advertising or joining through Consul");
  });
  return async () => {
    controller.abort();
    await ended;
    await withdraw(world, services);
  };
}

function* seekersOf({ config, server, client }: Roles, settings: Consul): Iterable<Seeker> {
  const wanted = { service: settings.ServerServiceName, region: config.Region };
  if (server && settings.ServerAutoJoin)
    yield {
      ...wanted,
      tag: "serf",
      isSettled: () => server.hasLeader(),
      found: (addresses, signal) => server.meet(addresses, signal),
    };
  if (client && settings.ClientAutoJoin)
    yield {
      ...wanted,
      tag: "rpc",
      isSettled: () => client.isConnected(),
      found: (addresses) => client.hearOf(addresses),
    };
}
