import { ALL_NODES_POOL } from "@drover/model";
import { catalogs } from "../lists/catalogs.js";
import { page } from "../lists/listing.js";
import { jobStub } from "../views/jobs.js";
import { nodeStub } from "../views/nodes.js";
import { nodePoolView } from "../views/tenancy.js";
import { found, type ReadHandlers, type Under } from "./reading.js";
import { indexed, namedAs, type WriteHandlers } from "./writing.js";

export const nodePoolReads: ReadHandlers<Under<"nodePools">> = {
  "nodePools.list": (tables, { params }, { rights }) =>
    page(tables, rights, catalogs.nodePools, params, nodePoolView),

  "nodePools.read": (tables, { params }) =>
    nodePoolView(found(tables.nodePools.get(params.name), "node pool")),

  "nodePools.jobs": (tables, { params }, { rights }) =>
    page(tables, rights, catalogs.jobs, { ...params, where: { NodePool: params.name } }, (head) =>
      jobStub(tables, head, params.meta),
    ),

  "nodePools.nodes"(tables, { params }, { rights }) {
    const where = { NodePool: params.name === ALL_NODES_POOL ? "" : params.name };
    return page(tables, rights, catalogs.nodes, { ...params, where }, (node) => nodeStub(node, params));
  },
};

export const nodePoolWrites: WriteHandlers<`nodePools.${"apply" | "update" | "delete"}`> = {
  "nodePools.apply": async ({ commit }, { body }) => indexed(await commit("nodePool.put", body)),
  "nodePools.update": async ({ commit }, { params, body }) =>
    indexed(await commit("nodePool.put", namedAs(params.name, body, "Node pool"))),
  "nodePools.delete": async ({ commit }, { params }) =>
    indexed(await commit("nodePool.delete", { Name: params.name })),
};
