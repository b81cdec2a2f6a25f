// Nodes, servers and agents.
import { type Node, oneOf, string } from "@drover/model";
import { blocking, json, listing, namespaced, type Operation, requestBody, verdict } from "../operation.js";
import { choice, flag, required } from "../params.js";
import type { AgentHealth, AgentSelf, ServerMembers } from "../views/agents.js";
import type { AllocationView } from "../views/allocations.js";
import type { NodeStub } from "../views/nodes.js";
import { SEARCH_CONTEXTS, type SearchResults } from "../views/search.js";

const readsNodes = { kind: "read", permission: "node:read" } as const;
const status = { kind: "server", permission: "anyone", params: {} } as const;

export const clusterOperations = {
  "nodes.list": {
    ...readsNodes,
    route: "GET /v1/nodes",
    params: { ...blocking, ...listing, resources: flag(), os: flag() },
    returns: json<NodeStub[]>(),
  },
  "nodes.read": {
    ...readsNodes,
    route: "GET /v1/node/:id",
    params: { ...blocking, id: required() },
    returns: json<Node>(),
  },
  "nodes.allocations": {
    ...readsNodes,
    route: "GET /v1/node/:id/allocations",
    params: { ...blocking, id: required() },
    returns: json<AllocationView[]>(),
  },
  "search.prefix": {
    kind: "read",
    route: "PUT /v1/search",
    permission: "bearer",
    params: { ...blocking, ...namespaced },
    body: requestBody({
      Prefix: string(),
      Context: oneOf("all", ...SEARCH_CONTEXTS).default("all"),
      Namespace: string(),
      Region: string(),
    }),
    returns: json<SearchResults>(),
  },
  /** The leader's RPC address, or "" during an election. */
  "status.leader": { ...status, route: "GET /v1/status/leader", returns: json<string>() },
  "status.peers": { ...status, route: "GET /v1/status/peers", returns: json<string[]>() },
  "status.regions": { ...status, route: "GET /v1/regions", returns: json<string[]>() },
  "agent.members": {
    ...status,
    route: "GET /v1/agent/members",
    permission: "node:read",
    returns: json<ServerMembers>(),
  },
  "agent.self": {
    kind: "agent",
    route: "GET /v1/agent/self",
    permission: "agent:read",
    params: {},
    returns: json<AgentSelf>(),
  },
  "agent.health": {
    kind: "agent",
    route: "GET /v1/agent/health",
    permission: "anyone",
    params: { type: choice(["", "server", "client"], "") },
    returns: verdict<AgentHealth>(),
  },
} as const satisfies Record<string, Operation>;
