// This machine's network interfaces, for address templates.
import { execFileSync } from "node:child_process";
import { networkInterfaces } from "node:os";

export interface NetworkDevice {
  readonly name: string;
  /** Of up, broadcast, loopback, pointtopoint, multicast and running, in that order. */
  readonly flags: readonly string[];
  /** Whether the default route leaves by it. */
  readonly isDefault: boolean;
  /** As in `10.0.0.5/24`. */
  readonly addresses: readonly string[];
}

/** By what `ip` calls them. */
const FLAGS = {
  UP: "up",
  BROADCAST: "broadcast",
  LOOPBACK: "loopback",
  POINTOPOINT: "pointtopoint",
  MULTICAST: "multicast",
  LOWER_UP: "running",
};

interface Link {
  readonly ifname: string;
  readonly flags: readonly string[];
  readonly addr_info?: readonly { readonly local?: string; readonly prefixlen: number }[];
}

/** It asks iproute2 first, since Node lists no interface without a carrier, such as an idle `docker0`. */
export function readNetworkDevices(): NetworkDevice[] {
  try {
    const [route] = ip<{ dev?: string; nexthops?: { dev: string }[] }>("route", "show", "default");
    return ip<Link>("address").map(({ ifname: name, flags, addr_info = [] }) => ({
      name,
      flags: Object.entries(FLAGS).flatMap(([theirs, ours]) => (flags.includes(theirs) ? ours : [])),
      isDefault: name === (route?.dev ?? route?.nexthops?.[0]?.dev),
      addresses: addr_info.flatMap(({ local, prefixlen }) => (local ? `${local}/${prefixlen}` : [])),
    }));
  } catch {
    return devicesKnownToNode();
  }
}

function ip<T>(...args: string[]): T[] {
  const env = { PATH: `${process.env["PATH"] ?? ""}:/usr/sbin:/sbin` };
  const options = { env, encoding: "utf8", stdio: "pipe", timeout: 5000, maxBuffer: 64 << 20 } as const;
  return JSON.parse(execFileSync("ip", ["-json", ...args], options)) as T[];
}

/** Node knows of no routes, so the first interface that leaves the machine stands in for the default one. */
function devicesKnownToNode(): NetworkDevice[] {
  const all = Object.entries(networkInterfaces());
  const external = all.find(([, own]) => own?.some(({ internal, family }) => !internal && family === "IPv4"));
  return all.map(([name, own = []]) => ({
    name,
    flags: ["up", ...(own[0]?.internal ? ["loopback"] : ["broadcast", "multicast"]), "running"],
    isDefault: name === external?.[0],
    addresses: own.flatMap(({ cidr }) => cidr ?? []),
  }));
}
