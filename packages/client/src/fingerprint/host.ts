// What the client learns about its machine, under the attribute names that jobs constrain on.
import type { Dictionary } from "@drover/base";
import type { NodeDevices, NodeNetwork } from "@drover/model";

export interface HostFacts {
  readonly attributes: Dictionary<string>;
  /** What other systems, such as its cloud, call the machine. */
  readonly links?: Dictionary<string>;
  readonly cpu?: { readonly totalMhz: number; readonly cores: readonly number[] };
  readonly memoryMiB?: number;
  readonly diskMiB?: number;
  readonly network?: HostNetwork;
  /** Those that the configuration names, on each interface that has any of their addresses. */
  readonly namedNetworks?: readonly NodeNetwork[];
  readonly devices?: readonly NodeDevices[] | undefined;
}

export interface HostNetwork {
  readonly device: string;
  readonly mac: string;
  readonly speedMbits: number;
  /** The first is the node's own. */
  readonly addresses: readonly { readonly ip: string; readonly family: "ipv4" | "ipv6" }[];
}

/** One look at the machine. Its name is the one that `fingerprint.denylist` uses. */
export interface Probe {
  readonly name: string;
  run(): Promise<HostFacts>;
}

/** Keeps the probes or drivers that the client's `options` allow, before any of them has run. */
export function allowed<T extends { readonly name: string }>(
  kind: "fingerprint" | "driver",
  options: Dictionary<string>,
  candidates: readonly T[],
): T[] {
  const allow = listOption(options, `${kind}.allowlist`, `${kind}.whitelist`);
  const deny = listOption(options, `${kind}.denylist`, `${kind}.blacklist`) ?? [];
  return candidates.filter(({ name }) => (!allow?.length || allow.includes(name)) && !deny.includes(name));
}

/** A comma-separated option, under any of its spellings. Undefined if it is not set. */
export function listOption(options: Dictionary<string>, ...keys: string[]): string[] | undefined {
  const texts = keys.flatMap((key) => options[key] ?? []);
  if (texts.length === 0) return undefined;
  return texts.flatMap((text) => text.split(",").map((item) => item.trim())).filter((item) => item !== "");
}

export async function fingerprintHost(
  probes: readonly Probe[],
  options: Dictionary<string>,
): Promise<HostFacts> {
  const found = await Promise.all(allowed("fingerprint", options, probes).map((probe) => probe.run()));
  return found.reduce(together, { attributes: {} });
}

export function together(known: HostFacts, more: HostFacts | undefined): HostFacts {
  return {
    ...known,
    ...more,
    attributes: { ...known.attributes, ...more?.attributes },
    links: { ...known.links, ...more?.links },
  };
}
