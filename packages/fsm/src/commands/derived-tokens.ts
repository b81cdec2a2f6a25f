// What servers have made in Vault and Consul for tasks, until it has been revoked there.
import { type DerivedToken, derivedTokenKey, type Indexed, isClientTerminal } from "@drover/model";
import type { Tables } from "../tables/tables.js";
import type { Transaction } from "./command.js";

/** A task that asks again may still use its last token, or have one on its way. */
const KEPT_FOR_A_TASK = 4;

export const derivedTokenCommands = {
  /** It never refuses: a token that came too late for its allocation must be revoked too. */
  "derivedToken.add"(tx: Transaction, token: Omit<DerivedToken, keyof Indexed>): null {
    tx.derivedTokens.put({ ...token, CreateIndex: tx.index, ModifyIndex: tx.index });
    return null;
  },

  "derivedToken.remove"(tx: Transaction, { Keys }: { readonly Keys: readonly string[] }): null {
    for (const key of Keys) {
      const token = tx.derivedTokens.get(key);
      if (token) tx.derivedTokens.delete(token);
    }
    return null;
  },
};

/** Whether an allocation's tasks may hold any. */
export function mayHoldTokens({ allocations, nodes }: Tables, allocationId: string): boolean {
  const allocation = allocations.peek(allocationId);
  if (!allocation || isClientTerminal(allocation)) return false;
  return (nodes.peek(allocation.NodeID)?.Status ?? "down") !== "down";
}

/** The keys of those of an allocation's that are to be revoked. */
export function spentTokens(tables: Tables, allocationId: string): string[] {
  const all = tables.derivedTokens.by("allocation", allocationId);
  const isSuperseded = ({ Task, Issuer, CreateIndex }: DerivedToken): boolean =>
    all.filter((one) => one.Task === Task && one.Issuer === Issuer && one.CreateIndex > CreateIndex).length >=
    KEPT_FOR_A_TASK;
  return (mayHoldTokens(tables, allocationId) ? all.filter(isSuperseded) : all).map(derivedTokenKey);
}
