import { denied } from "@drover/api";
import { quote } from "@drover/base";
import { catalogs } from "../lists/catalogs.js";
import { page } from "../lists/listing.js";
import { namespaceView } from "../views/tenancy.js";
import { found, type ReadHandlers, type Under } from "./reading.js";
import { indexed, namedAs, type WriteHandlers } from "./writing.js";

export const namespaceReads: ReadHandlers<Under<"namespaces">> = {
  "namespaces.list": (tables, { params }, { rights }) =>
    page(tables, rights, catalogs.namespaces, params, namespaceView),
  "namespaces.read"(tables, { params: { name } }, { principal }) {
    if (!principal.rights.seesNamespace(name))
      throw denied(principal, `a capability in the namespace ${quote(name)}`);
    return namespaceView(found(tables.namespaces.get(name), "Namespace"));
  },
};

export const namespaceWrites: WriteHandlers<`namespaces.${"apply" | "update" | "delete"}`> = {
  "namespaces.apply": async ({ commit }, { body }) => indexed(await commit("namespace.put", body)),
  "namespaces.update": async ({ commit }, { params, body }) =>
    indexed(await commit("namespace.put", namedAs(params.name, body, "Namespace"))),
  "namespaces.delete": async ({ commit }, { params }) =>
    indexed(await commit("namespace.delete", { Name: params.name })),
};
