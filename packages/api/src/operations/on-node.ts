// What only a node knows: its own meta, what it and its tasks use, and what their checks say.
import type { Dictionary } from "@drover/base";
import { freeForm, string } from "@drover/model";
import { json, type Operation, requestBody } from "../operation.js";
import { flag, required, text } from "../params.js";
import type { AllocationUsage, CheckResult, HostUsage, NodeMeta } from "../views/on-node.js";

/** With no node named, it is that of the agent that is asked. */
const ofMeta = { kind: "node", params: { node_id: text() }, returns: json<NodeMeta>() } as const;

export const onNodeOperations = {
  "nodeMeta.read": { ...ofMeta, route: "GET /v1/client/metadata", permission: "node:read" },
  "nodeMeta.apply": {
    ...ofMeta,
    route: "PUT /v1/client/metadata",
    permission: "node:write",
    acts: true,
    /** Text sets a key, and null unsets it. Other keys stay as they are. */
    body: requestBody({ NodeID: string(), Meta: freeForm() }),
  },
  "nodes.stats": {
    kind: "node",
    route: "GET /v1/client/stats",
    permission: "node:read",
    params: { node_id: text(), tasks: flag() },
    returns: json<HostUsage>(),
  },
  "allocations.stats": {
    kind: "node",
    route: "GET /v1/client/allocation/:id/stats",
    permission: "allocation:read-job",
    params: { id: required(), task: text() },
    returns: json<AllocationUsage>(),
  },
  "allocations.checks": {
    kind: "node",
    route: "GET /v1/client/allocation/:id/checks",
    alsoAt: "GET /v1/allocation/:id/checks",
    permission: "allocation:read-job",
    params: { id: required() },
    /** By the ID of the check. */
    returns: json<Dictionary<CheckResult>>(),
  },
} as const satisfies Record<string, Operation>;
