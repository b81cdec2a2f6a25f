// Which certificates belong to a region's servers and clients.
import type { PeerCertificate } from "node:tls";
import { DroverError } from "@drover/base";
import { ANY_REGION, type Callers } from "../network.js";

export function nameOf(role: "server" | "client", region: string): string {
  return `${role}.${region}.nomad`;
}

/** Its common name and DNS names. */
export function namesIn({ subject, subjectaltname = "" }: PeerCertificate): string[] {
  // Node escapes any comma within a name.
  const dnsNames = subjectaltname.split(", ").flatMap((entry) => /^DNS:(.*)/.exec(entry)?.[1] ?? []);
  return [...new Set([subject?.CN ?? [], dnsNames].flat())];
}

/** Why a certificate with those names is not of that kind, if it is not. A wildcard stands for no role. */
export function misnamed(names: readonly string[], kind: Callers, region: string): DroverError | undefined {
  const isOfAny = kind === "regions" || region === ANY_REGION;
  const server = nameOf("server", isOfAny ? "REGION" : region);
  const expected = kind === "agents" ? nameOf("client", region) : server;
  const fits = (name: string): boolean =>
    isOfAny ? /^server\.[^*]+\.nomad$/.test(name) : name === expected || name === server;
  if (names.some(fits)) return undefined;
  return new DroverError("forbidden", `invalid certificate, ${expected} not in ${names.join(",")}`);
}
