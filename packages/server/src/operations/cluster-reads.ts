import { catalogs, readsJobOf } from "../lists/catalogs.js";
import { page } from "../lists/listing.js";
import { allocationView } from "../views/allocations.js";
import { nodeStub } from "../views/nodes.js";
import { found, type ReadHandlers, type Under } from "./reading.js";

export const clusterReads: ReadHandlers<Under<"nodes">> = {
  "nodes.list": (tables, { params }, { rights }) =>
    page(tables, rights, catalogs.nodes, params, (node) => nodeStub(node, params)),

  "nodes.read": (tables, { params }) => found(tables.nodes.get(params.id), "node"),

  "nodes.allocations": (tables, { params }, { rights }) =>
    tables.allocations
      .by("node", params.id)
      .filter((one) => readsJobOf(rights, one))
      .map((one) => allocationView(tables, one)),
};
