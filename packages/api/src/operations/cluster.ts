// Nodes, servers and agents.
import { type Node, oneOf, string } from "@drover/model";
import { blocking, json, listing, namespaced, type Operation, requestBody, verdict } from "../operation.js";
import { choice, flag, required, requiredList } from "../params.js";
import type { AgentHealth, AgentSelf, ServerMembers } from "../views/agents.js";
import type { AllocationView } from "../views/allocations.js";
import type { NodeStub } from "../views/nodes.js";
import { type FuzzyResults, SEARCH_CONTEXTS, type SearchResults } from "../views/search.js";

const readsNodes = { kind: "read", permission: "node:read" } as const;
const status = { kind: "server", permission: "anyone", params: {} } as const;

const searching = {
  Context: oneOf("all", ...SEARCH_CONTEXTS).default("all"),
  Namespace: string(),
  Region: string(),
};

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
    body: requestBody({ Prefix: string(), ...searching }),
    returns: json<SearchResults>(),
  },
  /** Finds names by any part of them, in any case. What has only an ID is found by its start. */
  "search.fuzzy": {
    kind: "read",
    route: "PUT /v1/search/fuzzy",
    permission: "bearer",
    params: { ...blocking, ...namespaced },
    body: requestBody({ Text: string(), ...searching }),
    returns: json<FuzzyResults>(),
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
  /** The servers that a client knows. */
  "agent.servers": {
    kind: "agent",
    route: "GET /v1/agent/servers",
    permission: "agent:read",
    params: {},
    returns: json<readonly string[]>(),
  },
  /** More for it to try. Once one answers, the cluster's own list takes their place. */
  "agent.setServers": {
    kind: "agent",
    route: "PUT /v1/agent/servers",
    permission: "agent:write",
    acts: true,
    params: { address: requiredList() },
    returns: json<null>(),
  },
  "agent.openApi": {
    kind: "agent",
    route: "GET /v1/openapi.json",
    permission: "anyone",
    params: {},
    returns: json<object>(),
  },
  "agent.health": {
    kind: "agent",
    route: "GET /v1/agent/health",
    permission: "anyone",
    params: { type: choice(["", "server", "client"], "") },
    returns: verdict<AgentHealth>(),
  },
} as const satisfies Record<string, Operation>;
