// Where an agent listens, what it tells others, and whom it calls first.
import { formatAddress, parseAddress } from "@drover/base";
import type { AgentConfig } from "./schema/agent.js";
import { DEFAULT_DNS_PORT } from "./schema/dns.js";
import { DEFAULT_RPC_PORT, isWildcard } from "./schema/network.js";

export type Listener = keyof AgentConfig["Ports"];

/** Each is `host:port`. */
export interface Endpoints {
  readonly http: string;
  readonly rpc: string;
  readonly serf: string;
}

export interface AgentAddresses {
  readonly bind: Endpoints;
  readonly advertise: Endpoints;
  /** Where it answers DNS queries. None, if that is off. */
  readonly dns: readonly string[];
  /** The serf addresses at which a server looks for other servers. Its own may be among them. */
  readonly peers: readonly string[];
  /** The RPC addresses at which a client looks for servers. */
  readonly servers: readonly string[];
}

export function addressesOf({
  Addresses,
  AdvertiseAddrs,
  Ports,
  Server,
  Client,
  DNS,
}: AgentConfig): AgentAddresses {
  const endpoints = ({ HTTP, RPC, Serf }: Record<Listener, string>): Endpoints => ({
    http: withPort(HTTP, Ports.HTTP),
    rpc: withPort(RPC, Ports.RPC),
    serf: withPort(Serf, Ports.Serf),
  });
  const distinct = (port: number, ...lists: (readonly string[])[]): string[] => [
    ...new Set(lists.flat().map((address) => withPort(address, port))),
  ];
  return {
    bind: endpoints(Addresses),
    advertise: endpoints(AdvertiseAddrs),
    dns: DNS?.Enabled ? distinct(DNS.Port ?? DEFAULT_DNS_PORT, DNS.Addresses) : [],
    peers: distinct(
      Ports.Serf,
      Server.ServerJoin.RetryJoin,
      Server.ServerJoin.StartJoin,
      Server.RetryJoin,
      Server.StartJoin,
    ),
    servers: distinct(
      DEFAULT_RPC_PORT,
      Client.Servers,
      Client.ServerJoin.RetryJoin,
      Client.ServerJoin.StartJoin,
    ),
  };
}

/** Gives every listener its own host and advertised address. `ownAddress` stands in for a wildcard, if there is one. */
export function withAddresses(config: AgentConfig, ownAddress: string | undefined): AgentConfig {
  const { BindAddr, Addresses, AdvertiseAddrs, Ports } = config;
  const bound = (listener: Listener): string => parseAddress(Addresses[listener] || BindAddr, 0).host;
  const advertised = (listener: Listener): string => {
    const host = bound(listener);
    return withPort(AdvertiseAddrs[listener] || (isWildcard(host) && ownAddress) || host, Ports[listener]);
  };
  return { ...config, Addresses: forEachListener(bound), AdvertiseAddrs: forEachListener(advertised) };
}

function forEachListener(address: (listener: Listener) => string): Record<Listener, string> {
  return { HTTP: address("HTTP"), RPC: address("RPC"), Serf: address("Serf") };
}

function withPort(address: string, defaultPort: number): string {
  return formatAddress(parseAddress(address, defaultPort));
}
