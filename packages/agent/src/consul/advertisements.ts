// The services by which an agent shows itself in Consul, as Nomad's do.
import { createHash } from "node:crypto";
import { formatAddress, parseAddress } from "@drover/base";
import { addressesOf, type AgentConfig, type Endpoints } from "../config/index.js";
import type { Consul } from "../config/schema/consul.js";
import { isWildcard } from "../config/schema/network.js";

/** In a service's metadata. It also tells our agents from Nomad's, which register the same names. */
export const REGION_KEY = "drover-region";

/** The body of a registration. */
export interface Advertisement {
  readonly ID: string;
  readonly Name: string;
  readonly Tags: readonly string[];
  readonly Address: string;
  readonly Port: number;
  readonly Meta: Record<string, string>;
  readonly Checks: readonly object[];
}

type Role = "Server" | "Client";
type Port = keyof Endpoints;

const PORTS = [
  ["Server", "http", "ServerHTTPCheckName"],
  ["Server", "rpc", "ServerRPCCheckName"],
  ["Server", "serf", "ServerSerfCheckName"],
  ["Client", "http", "ClientHTTPCheckName"],
] as const;

export function advertisementsOf(config: AgentConfig, settings: Consul): Advertisement[] {
  return PORTS.filter(([role]) => config[role].Enabled).map(([role, port, checkName]) => {
    const ID = idOf(config, role, port);
    const { host: Address, port: Port } = parseAddress(addressesOf(config).advertise[port], 0);
    const check = {
      CheckID: `${ID}-check`,
      Name: settings[checkName],
      Interval: "10s",
      Timeout: "5s",
      // Older versions refuse these, so they are sent only if set.
      FailuresBeforeWarning: settings[`${role}FailuresBeforeWarning`] || undefined,
      FailuresBeforeCritical: settings[`${role}FailuresBeforeCritical`] || undefined,
      ...probeOf(config, settings, role, port),
    };
    return {
      ID,
      Name: settings[`${role}ServiceName`],
      Tags: [port, ...settings.Tags],
      Address,
      Port,
      Meta: { "external-source": "nomad", [REGION_KEY]: config.Region },
      Checks: [check],
    };
  });
}

/** It outlasts a change of address, so that an agent which died replaces what it left behind. */
function idOf({ NodeName, DataDir, Ports }: AgentConfig, role: Role, port: Port): string {
  const digest = createHash("sha1").update(JSON.stringify([NodeName, DataDir || Ports.HTTP]));
  return `_drover-${role.toLowerCase()}-${digest.digest("hex").slice(0, 16)}-${port}`;
}

function probeOf(config: AgentConfig, settings: Consul, role: Role, port: Port): object {
  const { host, port: number } = parseAddress(
    addressesOf(config)[settings.ChecksUseAdvertise ? "advertise" : "bind"][port],
    0,
  );
  const target = formatAddress({
    host: isWildcard(host) ? (host.includes(":") ? "::1" : "127.0.0.1") : host,
    port: number,
  });
  const { EnableHTTP: isSecure, VerifyHTTPSClient } = config.TLSConfig;
  // Consul has no certificate of ours to show.
  if (port !== "http" || VerifyHTTPSClient) return { TCP: target };
  const HTTP = `${isSecure ? "https" : "http"}://${target}/v1/agent/health?type=${role.toLowerCase()}`;
  return { HTTP, TLSSkipVerify: isSecure };
}
