// What only a node knows: its own meta, and what it and its tasks use.
import { freeForm, string } from "@drover/model";
import { json, type Operation, requestBody } from "../operation.js";
import { flag, required, text } from "../params.js";
import type { AllocationUsage, HostUsage, NodeMeta } from "../views/on-node.js";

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
    permission: "namespace:read-job",
    params: { id: required(), task: text() },
    returns: json<AllocationUsage>(),
  },
} as const satisfies Record<string, Operation>;
