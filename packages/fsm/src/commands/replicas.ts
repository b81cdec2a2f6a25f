// What every region copies from the authoritative one.
import { hasCode } from "@drover/base";
import type { AclToken, Indexed } from "@drover/model";
import type { Table } from "../tables/table.js";
import { indexes } from "./acl/stamps.js";
import { requireActiveKey } from "./acl/tokens.js";
import type { Transaction } from "./command.js";
import { namespaceCommands } from "./namespaces.js";
import { nodePoolCommands } from "./node-pools.js";
import { ONLY_ROW } from "../tables/tables.js";

export type ReplicatedTable =
  | "namespaces"
  | "nodePools"
  | "aclPolicies"
  | "aclRoles"
  | "aclTokens"
  | "authMethods"
  | "bindingRules";

interface Copy {
  readonly Table: ReplicatedTable;
  /** Whole rows, but for their indexes. */
  readonly Put: readonly object[];
  readonly Drop: readonly string[];
}

export const replicaCommands = {
  /** Gives why any row stays that was to go: a namespace or a pool does while this region uses it. */
  "replica.copy"(tx: Transaction, { Table: name, Put, Drop }: Copy): string[] {
    const table = tx[name] as unknown as Table<Indexed>;
    if (name === "aclTokens") for (const { Sealed } of Put as AclToken[]) requireActiveKey(tx, Sealed);
    // Otherwise anybody could bootstrap a region that has stopped following.
    if (name === "aclTokens" && Put.length > 0 && !tx.aclBootstrap.get(ONLY_ROW))
      tx.aclBootstrap.put({ ModifyIndex: tx.index });
    for (const row of Put as Indexed[])
      table.put({ ...row, ...indexes(tx, table.get(table.shape.keyOf(row))) });
    return Drop.flatMap((Name) => {
      const row = table.get(Name);
      try {
        if (!row) return [];
        if (name === "namespaces") namespaceCommands["namespace.delete"](tx, { Name });
        else if (name === "nodePools") nodePoolCommands["nodePool.delete"](tx, { Name });
        else table.delete(row);
        return [];
      } catch (error) {
        if (hasCode(error, "conflict", "invalid")) return [error.message];
        throw error;
      }
    });
  },
};
