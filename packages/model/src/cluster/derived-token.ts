// A token that servers have made in Vault or Consul for a task. They keep what revokes it, and never its secret.
import type { Indexed } from "./row.js";

export type TokenIssuer = "vault" | "consul";

export interface DerivedToken extends Indexed {
  readonly Issuer: TokenIssuer;
  readonly Accessor: string;
  /** The issuer's. Empty for that of the servers' configuration. */
  readonly Namespace: string;
  readonly AllocationID: string;
  readonly NodeID: string;
  readonly Task: string;
}

export function derivedTokenKey({ Issuer, Accessor }: Pick<DerivedToken, "Issuer" | "Accessor">): string {
  return `${Issuer}/${Accessor}`;
}
