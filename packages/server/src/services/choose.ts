import { hash } from "node:crypto";
import type { Choice } from "@drover/api";
import { compareText } from "@drover/base";

/** Rendezvous hashing: an instance that comes or goes changes at most one of those that a key is given. */
export function choose<T extends { readonly ID: string }>(
  instances: readonly T[],
  { count, key }: Choice,
): T[] {
  return instances
    .map((instance) => ({ instance, rank: hash("sha256", `${instance.ID}\0${key}`) }))
    .sort((a, b) => compareText(a.rank, b.rank))
    .slice(0, count)
    .map(({ instance }) => instance);
}
