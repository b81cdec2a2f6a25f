// Finds servers in Consul's catalogue, for as long as the agent has need of them.
import { type Dictionary, formatAddress, hasCode } from "@drover/base";
import type { AgentWorld } from "../system-world.js";
import { REGION_KEY } from "./advertisements.js";
import { persist } from "./persist.js";

const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 10_000;
const MOST_DATACENTERS = 8;
const MOST_SERVERS = 64;

type World = Pick<AgentWorld, "clock" | "random" | "log" | "consul">;

export interface Seeker {
  readonly service: string;
  readonly tag: "rpc" | "serf";
  readonly region: string;
  isSettled(): boolean;
  found(addresses: readonly string[], signal: AbortSignal): void | Promise<void>;
}

interface CatalogEntry {
  readonly Address: string;
  readonly ServiceAddress: string;
  readonly ServicePort: number;
  readonly ServiceMeta: Dictionary<string> | null;
}

export function seekServers(world: World, seeker: Seeker, signal: AbortSignal): Promise<never> {
  let pauseMs = FIRST_PAUSE_MS;
  const look = async (): Promise<number> => {
    if (seeker.isSettled()) return (pauseMs = LONGEST_PAUSE_MS / 2);
    const addresses = await serversIn(world, seeker, signal);
    if (addresses.length > 0) await seeker.found(addresses, signal);
    return (pauseMs = Math.min(pauseMs * 1.5, LONGEST_PAUSE_MS));
  };
  return persist(world, "look for servers in Consul", look, signal);
}

/** Whatever their health: a server's checks fail until it has found the others. A region may span datacenters. */
async function serversIn(
  { consul }: World,
  { service, tag, region }: Seeker,
  signal: AbortSignal,
): Promise<string[]> {
  const listing = { method: "GET", path: "/v1/catalog/datacenters", isGlobal: true } as const;
  const { value: nearestFirst } = await consul.call<string[]>(listing, signal);
  const path = `/v1/catalog/service/${encodeURIComponent(service)}`;
  const entries = await Promise.all(
    nearestFirst.slice(0, MOST_DATACENTERS).map((dc, distance) =>
      consul.call<CatalogEntry[]>({ method: "GET", path, query: { dc, tag, stale: "" } }, signal).then(
        ({ value }) => value,
        (error: unknown) => {
          if (distance > 0 && hasCode(error, "unavailable", "forbidden", "invalid")) return [];
          throw error;
        },
      ),
    ),
  );
  const addresses = entries
    .flat()
    .filter((entry) => isOurs(entry, region))
    .map((entry) => formatAddress({ host: entry.ServiceAddress || entry.Address, port: entry.ServicePort }));
  return [...new Set(addresses)].slice(0, MOST_SERVERS);
}

/** One that neither drover nor Nomad registered is an operator's, and is tried. */
function isOurs({ ServiceMeta: meta }: CatalogEntry, region: string): boolean {
  const own = meta?.[REGION_KEY];
  return own === undefined ? meta?.["external-source"] !== "nomad" : own === region;
}
