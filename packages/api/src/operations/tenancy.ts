// What divides a cluster: namespaces its jobs, and pools its nodes.
import { NamespaceSpec, NodePoolSpec } from "@drover/model";
import { blocking, json, listing, namespaced, type Operation } from "../operation.js";
import { flag, required } from "../params.js";
import type { JobStub, Receipt } from "../views/jobs.js";
import type { NodeStub } from "../views/nodes.js";
import type { NamespaceView, NodePoolView } from "../views/tenancy.js";

const named = { name: required() };
const writes = { kind: "write", permission: "management", returns: json<Receipt>() } as const;
const readsNamespaces = { kind: "read", permission: "bearer" } as const;
const readsPools = { kind: "read", permission: "pool:read" } as const;

export const tenancyOperations = {
  "namespaces.list": {
    ...readsNamespaces,
    route: "GET /v1/namespaces",
    params: { ...blocking, ...listing },
    returns: json<NamespaceView[]>(),
  },
  "namespaces.read": {
    ...readsNamespaces,
    route: "GET /v1/namespace/:name",
    params: { ...blocking, ...named },
    returns: json<NamespaceView>(),
  },
  "namespaces.apply": { ...writes, route: "PUT /v1/namespace", params: {}, body: NamespaceSpec },
  "namespaces.update": { ...writes, route: "PUT /v1/namespace/:name", params: named, body: NamespaceSpec },
  "namespaces.delete": { ...writes, route: "DELETE /v1/namespace/:name", params: named },

  "nodePools.list": {
    ...readsPools,
    route: "GET /v1/node/pools",
    permission: "bearer",
    params: { ...blocking, ...listing },
    returns: json<NodePoolView[]>(),
  },
  "nodePools.read": {
    ...readsPools,
    route: "GET /v1/node/pool/:name",
    params: { ...blocking, ...named },
    returns: json<NodePoolView>(),
  },
  /** Those that name it. So for "all" these are not all the jobs, though its nodes are all the nodes. */
  "nodePools.jobs": {
    kind: "read",
    route: "GET /v1/node/pool/:name/jobs",
    permission: "pool:read",
    params: { ...blocking, ...namespaced, ...listing, ...named, meta: flag() },
    returns: json<JobStub[]>(),
  },
  "nodePools.nodes": {
    ...readsPools,
    route: "GET /v1/node/pool/:name/nodes",
    permission: "pool:read",
    alsoNeeds: () => "node:read",
    params: { ...blocking, ...listing, ...named, resources: flag(), os: flag() },
    returns: json<NodeStub[]>(),
  },
  "nodePools.apply": {
    ...writes,
    route: "PUT /v1/node/pools",
    permission: "pool:write",
    params: {},
    body: NodePoolSpec,
  },
  "nodePools.update": {
    ...writes,
    route: "PUT /v1/node/pool/:name",
    permission: "pool:write",
    params: named,
    body: NodePoolSpec,
  },
  "nodePools.delete": {
    ...writes,
    route: "DELETE /v1/node/pool/:name",
    permission: "pool:delete",
    params: named,
  },
} as const satisfies Record<string, Operation>;
