// Chooses the interface whose addresses tasks get their ports on.
import { networkInterfaces, type NetworkInterfaceInfo } from "node:os";
import { DroverError, lookUp, quote } from "@drover/base";
import { readIfReadable } from "../host/system-files.js";
import type { HostFacts } from "./host.js";

const DEFAULT_SPEED_MBITS = 1000;

type Interfaces = NodeJS.Dict<NetworkInterfaceInfo[]>;

export function probeNetwork(configured: string | undefined): HostFacts {
  const interfaces = networkInterfaces();
  const device = configured || defaultDevice(interfaces, readIfReadable("/proc/net/route") ?? "");
  const all = lookUp(interfaces, device) ?? [];
  const routable = all.filter(({ address }) => !/^(fe80:|169\.254\.)/i.test(address));
  const usable = (routable.length > 0 ? routable : all).toSorted((a, b) => a.family.localeCompare(b.family));
  const [first] = usable;
  if (!first) {
    throw new DroverError(
      "invalid",
      `Network interface ${quote(device)} is missing, down or has no address.`,
      {
        hint: `Set client.network_interface to one of: ${Object.keys(interfaces).join(", ")}.`,
      },
    );
  }
  const speedMbits = Number(readIfReadable(`/sys/class/net/${device}/speed`));
  return {
    attributes: { "unique.network.ip-address": first.address },
    network: {
      device,
      mac: first.internal ? "" : first.mac,
      speedMbits: speedMbits > 0 ? speedMbits : DEFAULT_SPEED_MBITS,
      addresses: usable.map(({ address, family }) => ({
        ip: address,
        family: family === "IPv4" ? "ipv4" : "ipv6",
      })),
    },
  };
}

/** The interface of the cheapest default route, or else the first that leaves the machine, or else loopback. */
export function defaultDevice(interfaces: Interfaces, routeTable: string): string {
  const routed = routeTable
    .split("\n")
    .map((line) => line.split(/\s+/))
    .filter(([, destination, , , , , , mask]) => destination === "00000000" && mask === "00000000")
    .sort((a, b) => Number(a[6]) - Number(b[6]))
    .map(([name = ""]) => name);
  const names = Object.keys(interfaces);
  const external = names.filter((name) => interfaces[name]?.some(({ internal }) => !internal));
  return [...routed, ...external, ...names].find((name) => names.includes(name)) ?? "lo";
}
