// An agent's DNS server. Only one that has it on loads this.
import type { Gateway } from "@drover/api";
import { type Cancel, explain, hasCode, type World } from "@drover/base";
import { addressesOf, type AgentConfig } from "../config/index.js";
import type { Dns } from "../config/schema/dns.js";
import { Directory } from "./directory.js";
import { exchange } from "./exchange.js";
import { listenDns } from "./listener.js";
import { Zone } from "./zone.js";

export interface DnsServer {
  readonly addresses: readonly string[];
  readonly close: Cancel;
}

export async function serveDns(
  outer: World,
  config: AgentConfig,
  settings: Dns,
  gateway: Pick<Gateway, "answer">,
): Promise<DnsServer> {
  const world = { ...outer, log: outer.log.child({ module: "dns" }) };
  const open = new AbortController();
  const zone = new Zone(new Directory(world, gateway, settings.Token, open.signal), world.random, settings);
  const closers: Cancel[] = [() => open.abort()];
  const close = (): void => {
    for (const one of closers.splice(0)) one();
  };
  const addresses = addressesOf(config).dns;
  try {
    for (const address of addresses)
      closers.push(await listenDns(world, address, (query, transport) => exchange(zone, query, transport)));
    return { addresses, close };
  } catch (error) {
    close();
    // Nomad's settings for a second -dev agent say nothing of this port.
    if (!config.DevMode || settings.Port !== null || !hasCode(error, "conflict")) throw error;
    world.log.warn({ problem: explain(error) }, "going on without DNS");
    return { addresses: [], close };
  }
}
