// What a name under the cluster's domain asks for.
import { ALL_NAMESPACES } from "@drover/api";
import { ipFromBytes, ipToBytes } from "@drover/base";
import { DEFAULT_NAMESPACE } from "@drover/model";

export interface ServiceName {
  readonly kind: "service";
  readonly namespace: string;
  readonly service: string;
  /** Empty for any. */
  readonly tag: string;
}

export type Name =
  | ServiceName
  /** The target of an SRV record, which spells out its own address. */
  | { readonly kind: "address"; readonly address: string }
  /** It can have names below it. A resolver that asks label by label would take its absence for theirs. */
  | { readonly kind: "branch" }
  | { readonly kind: "unknown" };

/** `labels` are those before the domain, in the case in which they were sent. */
export function readName(labels: readonly string[]): Name {
  const lower = labels.map((label) => label.toLowerCase());
  const at =
    lower.at(-2) === "service" && lower.length > 2 ? -2 : lower.at(-1) === "service" ? -1 : undefined;
  if (at !== undefined && lower.length > -at) {
    const namespace = at === -2 ? (labels.at(-1) as string) : DEFAULT_NAMESPACE;
    if (namespace === ALL_NAMESPACES) return { kind: "unknown" };
    const own = lower.slice(0, at);
    if (own.length === 1 && own[0]?.startsWith("_")) return { kind: "branch" };
    return { kind: "service", namespace, ...serviceIn(own) };
  }
  const [first = "", second] = lower;
  if (lower.length === 2 && second === "addr" && /^([\da-f]{8}|[\da-f]{32})$/.test(first))
    return { kind: "address", address: ipFromBytes(Buffer.from(first, "hex")) };
  // One label can be any namespace.
  const isBranch = lower.length < 2 || (first === "service" && lower.length === 2);
  return { kind: isBranch ? "branch" : "unknown" };
}

/** `tag.name`, where a tag may have dots, or as in RFC 2782 `_name._tag`, where "tcp" and "udp" are no tag. */
function serviceIn(labels: readonly string[]): Pick<ServiceName, "service" | "tag"> {
  const [, service, tag = ""] = /^_([^.]+)\._([^.]+)$/.exec(labels.join(".")) ?? [];
  if (service) return { service, tag: tag === "tcp" || tag === "udp" ? "" : tag };
  return { service: labels.at(-1) as string, tag: labels.slice(0, -1).join(".") };
}

/** The labels before the domain that `readName` takes for this IP address. */
export function nameOfAddress(address: string): string {
  return `${Buffer.from(ipToBytes(address)).toString("hex")}.addr`;
}
