import type { Principal } from "@drover/acl";
import { type BodyOf, denied } from "@drover/api";
import { DroverError } from "@drover/base";
import type { Tables } from "@drover/fsm";
import type { AclRole } from "@drover/model";
import { type Catalog, page } from "../lists/listing.js";
import { byId } from "../lists/orders.js";
import { found, type ReadHandlers, type Under } from "../operations/reading.js";
import { indexed, type WriteContext, type WriteHandlers, type Written } from "../operations/writing.js";

export const roleReads: ReadHandlers<Under<"aclRoles">> = {
  "aclRoles.list"(tables, { params }, { principal, rights }) {
    const held = idsHeldBy(tables, principal);
    const catalog: Catalog<AclRole> = {
      table: ({ aclRoles }) => aclRoles,
      order: byId,
      shows: (_rights, { ID }) => held.has(ID),
      nameOf: ({ ID }) => ID,
    };
    return page(tables, rights, catalog, params, (role) => role);
  },
  "aclRoles.read": (tables, { params }, { principal }) =>
    shownTo(principal, tables, tables.aclRoles.get(params.id)),
  "aclRoles.readByName": (tables, { params }, { principal }) =>
    shownTo(principal, tables, tables.aclRoles.by("name", params.name)[0]),
};

export const roleWrites: WriteHandlers<`aclRoles.${"create" | "update" | "delete"}`> = {
  "aclRoles.create": (context, { body }) => put(context, body),
  "aclRoles.update"(context, { params, body }) {
    if (body.ID !== params.id) throw new DroverError("invalid", "ACL role ID does not match request path");
    return put(context, body);
  },
  "aclRoles.delete": async ({ commit }, { params }) =>
    indexed(await commit("aclRole.delete", { ID: params.id })),
};

function put({ commit }: WriteContext, spec: BodyOf<"aclRoles.create">): Promise<Written<AclRole>> {
  const Policies = Array.from(new Set(spec.Policies.map(({ Name }) => Name)), (Name) => ({ Name }));
  return commit("aclRole.put", { ID: spec.ID, Name: spec.Name, Description: spec.Description, Policies });
}

/** Whether another role exists is not told. */
function shownTo(principal: Principal, tables: Tables, role: AclRole | undefined): AclRole {
  if (principal.IsManagement || (role && idsHeldBy(tables, principal).has(role.ID)))
    return found(role, "ACL role");
  throw denied(principal, "a management token, or one with that role");
}

function idsHeldBy({ aclTokens }: Tables, { Kind, ID }: Principal): Set<string> {
  return new Set(Kind === "token" ? aclTokens.get(ID)?.RoleIDs : []);
}
