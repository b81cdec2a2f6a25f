// Where an agent listens, and whom it calls.
import { explain, hasCode, parseAddress, quote } from "@drover/base";
import { about, block, int, type Problem, string, strings } from "@drover/model";
import { period, port } from "./kinds.js";

export const DEFAULT_RPC_PORT = 4647;

export const Ports = block("ports", {
  HTTP: port().default(4646),
  RPC: port().default(DEFAULT_RPC_PORT),
  Serf: port().default(4648),
});

const listeners = { HTTP: string(), RPC: string(), Serf: string() };

export const Addresses = block("addresses", listeners).check(function* (hosts) {
  for (const [key, host] of Object.entries(hosts)) yield* bindable(key, host);
});

export const Advertise = block("advertise", listeners).check(function* (addresses) {
  for (const [key, address] of Object.entries(addresses)) {
    const flaw = address === "" ? undefined : flawInDestination(address);
    if (flaw) yield about(key, flaw);
  }
});

const joinLists = { RetryJoin: strings(), StartJoin: strings() };

export const ServerJoin = block("server_join", {
  ...joinLists,
  RetryInterval: period().default("30s"),
  /** 0 never gives up. */
  RetryMaxAttempts: int({ min: 0 }).hcl("retry_max"),
}).check(({ RetryJoin, StartJoin }) => dialable({ RetryJoin, StartJoin }));

const KEEPS_TRYING = "A client tries its servers at least every 2 s, for ever.";

export const ClientJoin = block("server_join", {
  ...joinLists,
  RetryInterval: period().ignored().because(KEEPS_TRYING),
  RetryMaxAttempts: int({ min: 0 }).hcl("retry_max").ignored().because(KEEPS_TRYING),
}).check(({ RetryJoin, StartJoin }) => dialable({ RetryJoin, StartJoin }));

/** Whether a host stands for every address of the machine. */
export function isWildcard(host: string): boolean {
  return /^(0\.0\.0\.0|[0:]*::[0:]*)$/.test(host);
}

/** It is judged once it has been filled in. */
export function isTemplate(text: string): boolean {
  return text.includes("{{");
}

export function* bindable(key: string, host: string): Iterable<Problem> {
  const flaw = host === "" ? undefined : flawInHost(host);
  if (flaw) yield about(key, flaw);
}

export function* dialable(lists: Record<string, readonly string[]>): Iterable<Problem> {
  for (const [key, addresses] of Object.entries(lists)) {
    for (const [i, address] of addresses.entries()) {
      const message = flawIn(address);
      if (message) yield { path: [key, i], message };
    }
  }
}

export function flawInHost(host: string): string | undefined {
  const flaw = flawIn(host);
  if (flaw || isTemplate(host) || parseAddress(host, -1).port === -1) return flaw;
  return `${quote(host)} cannot have a port here. Ports are set in the ports block.`;
}

export function flawInDestination(address: string): string | undefined {
  const flaw = flawIn(address);
  if (flaw || isTemplate(address) || !isWildcard(parseAddress(address, 0).host)) return flaw;
  return `${quote(address)} cannot be advertised. Give an address at which other machines can reach this one.`;
}

export function flawIn(address: string): string | undefined {
  if (isTemplate(address)) return undefined;
  if (/\b(provider|exec)=/.test(address))
    return "Cloud auto-join is not supported by this version of drover. List the servers' addresses.";
  if (/[\s,]/.test(address.trim())) return `${quote(address)} must be a single address.`;
  try {
    parseAddress(address, 0);
    return undefined;
  } catch (error) {
    if (!hasCode(error, "invalid")) throw error;
    return explain(error).replace("\n", " ");
  }
}
