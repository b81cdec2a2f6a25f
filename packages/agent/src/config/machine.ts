// The defaults that depend on the machine.
import { BlockList } from "node:net";
import { hostname, type NetworkInterfaceInfo, networkInterfaces } from "node:os";
import { type NetworkDevice, readNetworkDevices } from "@drover/base";

export interface Machine {
  readonly hostname: string;
  readonly interfaces: NodeJS.Dict<readonly Pick<NetworkInterfaceInfo, "address" | "family" | "internal">[]>;
  /** It runs a program, so only address templates ask. */
  readonly devices: () => readonly NetworkDevice[];
}

const PRIVATE_NETWORKS = [
  ["10.0.0.0", 8, "ipv4"],
  ["100.64.0.0", 10, "ipv4"],
  ["172.16.0.0", 12, "ipv4"],
  ["192.168.0.0", 16, "ipv4"],
  ["fc00::", 7, "ipv6"],
] as const;

/** These have private addresses too, which no other machine can reach. */
const LOCAL_BRIDGE = /^(br-|cni|docker|lxc|lxd|nomad|podman|veth|virbr)/;

export function thisMachine(): Machine {
  return { hostname: hostname(), interfaces: networkInterfaces(), devices: readNetworkDevices };
}

export function loopbackDevice({ interfaces }: Machine): string {
  return Object.keys(interfaces).find((name) => interfaces[name]?.some(({ internal }) => internal)) ?? "lo";
}

/** The first one, with IPv4 before IPv6. A public address is never advertised unasked. */
export function privateAddress({ interfaces }: Machine): string | undefined {
  const networks = new BlockList();
  for (const [network, bits, family] of PRIVATE_NETWORKS) networks.addSubnet(network, bits, family);
  return Object.entries(interfaces)
    .flatMap(([name, addresses = []]) => (LOCAL_BRIDGE.test(name) ? [] : addresses))
    .sort((a, b) => Number(a.family === "IPv6") - Number(b.family === "IPv6"))
    .find(({ address, family }) => networks.check(address, family === "IPv4" ? "ipv4" : "ipv6"))?.address;
}
