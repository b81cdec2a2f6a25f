// Which servers there are, and which of them leads.
import { Autopilot, int } from "@drover/model";
import { json, type Operation, requestBody, verdict } from "../operation.js";
import { count, flag, required, requiredList, text } from "../params.js";
import type {
  AutopilotHealth,
  AutopilotView,
  ForcedLeave,
  JoinResult,
  LeadershipTransfer,
  LevelReceipt,
  RaftConfiguration,
  UpgradeStatus,
} from "../views/servers.js";

const reads = { kind: "server", permission: "operator:read" } as const;
const changesLevel = {
  kind: "write",
  permission: "operator:write",
  params: {},
  returns: json<LevelReceipt>(),
} as const;
/** One of the two names the server. */
const changesPeer = {
  kind: "server",
  permission: "management",
  params: { id: text(), address: text() },
} as const;

export const serverOperations = {
  "agent.join": {
    kind: "server",
    route: "PUT /v1/agent/join",
    permission: "agent:write",
    params: { address: requiredList() },
    returns: json<JoinResult>(),
  },
  "agent.forceLeave": {
    kind: "server",
    route: "PUT /v1/agent/force-leave",
    permission: "agent:write",
    params: { node: required() },
    returns: json<ForcedLeave>(),
  },
  "raft.peers": {
    ...reads,
    route: "GET /v1/operator/raft/configuration",
    permission: "management",
    params: { stale: flag() },
    returns: json<RaftConfiguration>(),
  },
  "raft.removePeer": { ...changesPeer, route: "DELETE /v1/operator/raft/peer", returns: json<null>() },
  "raft.transferLeadership": {
    ...changesPeer,
    route: "PUT /v1/operator/raft/transfer-leadership",
    returns: json<LeadershipTransfer>(),
  },
  "autopilot.read": {
    ...reads,
    route: "GET /v1/operator/autopilot/configuration",
    params: { stale: flag() },
    returns: json<AutopilotView>(),
  },
  /** False if `cas` was not the settings' `ModifyIndex`. */
  "autopilot.configure": {
    kind: "write",
    route: "PUT /v1/operator/autopilot/configuration",
    permission: "operator:write",
    params: { cas: count(null) },
    body: requestBody({ ...Autopilot.fields, CreateIndex: int(), ModifyIndex: int() }),
    returns: json<boolean>(),
  },
  /** The status is 429 unless every server is healthy. */
  "autopilot.health": {
    ...reads,
    route: "GET /v1/operator/autopilot/health",
    params: {},
    returns: verdict<AutopilotHealth>(),
  },
  "upgrade.status": {
    ...reads,
    route: "GET /v1/operator/upgrade",
    params: {},
    returns: json<UpgradeStatus>(),
  },
  /** Keeps the feature level from rising by itself. */
  "upgrade.hold": { ...changesLevel, route: "PUT /v1/operator/upgrade/hold" },
  /** Ends that, and raises the level to what the servers support. */
  "upgrade.finalize": { ...changesLevel, route: "PUT /v1/operator/upgrade/finalize" },
} as const satisfies Record<string, Operation>;
