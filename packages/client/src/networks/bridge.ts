// The built-in network: one bridge for the node, from which traffic leaves under the host's address.
import { runTool } from "../host/tools.js";
import type { NetworkList } from "./cni-protocol.js";

/** Operators put rules of their own in it. */
const ADMIN_CHAIN = "NOMAD-ADMIN";

export interface BridgeSettings {
  readonly name: string;
  /** One for IPv4, and perhaps one for IPv6. */
  readonly subnets: readonly string[];
  readonly hasHairpin: boolean;
}

const isV6 = (subnet: string): boolean => subnet.includes(":");

export function bridgeList({ name, subnets, hasHairpin }: BridgeSettings): NetworkList {
  const ipam = {
    type: "host-local",
    ranges: subnets.map((subnet) => [{ subnet }]),
    routes: subnets.map((subnet) => ({ dst: isV6(subnet) ? "::/0" : "0.0.0.0/0" })),
    // Leases go with the namespaces, at a reboot.
    dataDir: "/var/run/cni",
  };
  return {
    name,
    cniVersion: "0.4.0",
    plugins: [
      {
        type: "bridge",
        bridge: name,
        isGateway: true,
        forceAddress: true,
        ipMasq: true,
        hairpinMode: hasHairpin,
        ipam,
      },
      { type: "firewall", backend: "iptables", iptablesAdminChainName: ADMIN_CHAIN },
      { type: "portmap", capabilities: { portMappings: true }, snat: true },
    ],
  };
}

/** The firewall plugin lets in only replies. Mapped ports need more, where forwarding is refused by default. */
export async function admitMappedTraffic({ name, subnets }: BridgeSettings): Promise<void> {
  for (const subnet of subnets) {
    const iptables = (...args: string[]): Promise<string> =>
      runTool(isV6(subnet) ? "ip6tables" : "iptables", ["--wait", ...args]);
    const rule = [ADMIN_CHAIN, "-o", name, "-d", subnet, "-j", "ACCEPT"];
    await iptables("--check", ...rule).catch(() => iptables("--append", ...rule));
  }
}
