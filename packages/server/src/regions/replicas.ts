// The rows that other regions copy, as they travel.
import { DroverError } from "@drover/base";
import type { ReplicatedTable, Row, Tables } from "@drover/fsm";
import type { AclToken, Indexed } from "@drover/model";
import { secretOf } from "../acl/secrets.js";
import { type Catalog, page } from "../lists/listing.js";
import { byId } from "../lists/orders.js";
import type { ReadHandlers, Under } from "../operations/reading.js";

export const replicaReads: ReadHandlers<Under<"replicas">> = {
  "replicas.list"(tables, { params: { table, ...paging } }, { rights, server }) {
    if (!server.guard.isOn && isOfAcls(table)) throw new DroverError("invalid", "ACL support disabled");
    const query = table === "aclTokens" ? { ...paging, filter: "Global == true" } : paging;
    return page(tables, rights, catalogOf(table), query, (row) =>
      table === "aclTokens"
        ? { ...essenceOf(row), SecretID: secretOf(server.keyring, tables, row as AclToken) }
        : essenceOf(row),
    );
  },
};

export function isOfAcls(table: ReplicatedTable): boolean {
  return table !== "namespaces" && table !== "nodePools";
}

export function catalogOf(name: ReplicatedTable): Catalog<Row> {
  return {
    table: (tables: Tables) => tables[name] as unknown as ReturnType<Catalog<Row>["table"]>,
    order: byId,
    shows: () => false,
    nameOf: () => "",
  };
}

/** Without what each region has of its own: indexes, and the sealing of a secret. */
export function essenceOf(row: Row): object {
  const { CreateIndex: _c, ModifyIndex: _m, Sealed: _s, ...essence } = row as Indexed & Partial<AclToken>;
  return essence;
}
