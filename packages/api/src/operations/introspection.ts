// Looking into a running agent: the one that is asked, or the node or server that is named.
import { bytes, json, type Operation } from "../operation.js";
import { count, flag, type Param, requiredChoice, text } from "../params.js";
import type { HostReport } from "../views/agents.js";
import type { StreamFrame } from "../views/files.js";

const LEVELS = ["trace", "debug", "info", "warn", "error"] as const;

const logLevel: Param<(typeof LEVELS)[number]> = {
  read: (sent) => LEVELS.find((level) => level === (sent?.toLowerCase() || "info")),
  expects: `one of ${LEVELS.join(", ")}`,
};

/** A server is named by its ID, its name, or "leader". */
const whose = { node_id: text(), server_id: text() };

export const introspectionOperations = {
  "agent.monitor": {
    kind: "node",
    route: "GET /v1/agent/monitor",
    permission: "agent:read",
    params: { ...whose, log_level: logLevel, log_json: flag(), plain: flag() },
    returns: json<AsyncIterable<StreamFrame>>(),
  },
  "agent.host": {
    kind: "node",
    route: "GET /v1/agent/host",
    permission: "agent:read",
    params: whose,
    returns: json<HostReport>(),
  },
  /** V8's profiles of CPU and of allocations, over `seconds`; or what the process is waiting for, at once. */
  "agent.profile": {
    kind: "node",
    route: "GET /v1/agent/pprof/:profile",
    permission: "agent:write",
    params: { ...whose, profile: requiredChoice(["profile", "heap", "goroutine"]), seconds: count(1) },
    returns: bytes(),
  },
} as const satisfies Record<string, Operation>;

export type IntrospectionName = keyof typeof introspectionOperations;

export function isIntrospection(name: string): name is IntrospectionName {
  return Object.hasOwn(introspectionOperations, name);
}
