// Autopilot's settings, and the leader's view of the servers' health. Raft does the steering.
import type { AutopilotHealth, Credentials } from "@drover/api";
import { after, compareText, formatDuration, millis, toMillis, toTimestamp } from "@drover/base";
import { ONLY_ROW } from "@drover/fsm";
import type { Autopilot, Indexed } from "@drover/model";
import type { ServerContext } from "../context.js";
import { notLeading } from "../leader-route.js";
import { WithStatus } from "../operations/answering.js";
import { catchUp } from "../operations/reads.js";
import type { ServerHandlers, ServingContext } from "../operations/serving.js";
import type { WriteHandlers } from "../operations/writing.js";
import { memberName } from "../views/members.js";

/** Keeps Raft told of the settings, on every server, so that a new leader has them already. */
export function steerRaft(context: ServerContext, signal: AbortSignal): void {
  let toldLevel = 0;
  const tell = (): void => {
    const settings = settingsOf(context);
    context.raft.setAutopilot({
      lastContactMs: toMillis(settings.LastContactThreshold),
      maxTrailingEntries: settings.MaxTrailingLogs,
      stabilizationMs: toMillis(settings.ServerStabilizationTime),
      removesDead: settings.CleanupDeadServers,
      minVoters: settings.MinQuorum,
      featureLevel: (toldLevel = context.state.level),
    });
  };
  tell();
  context.state.follow(
    {
      changed({ autopilot }) {
        if (autopilot.length > 0 || context.state.level !== toldLevel) tell();
      },
      replaced: tell,
    },
    signal,
  );
}

export const autopilotWrites: WriteHandlers<"autopilot.configure"> = {
  "autopilot.configure": ({ commit }, { params, body }) => {
    const { CreateIndex: _created, ModifyIndex: _modified, ...Settings } = body;
    return commit("autopilot.configure", { Settings, CheckIndex: params.cas });
  },
};

export const autopilotHandlers: ServerHandlers<"autopilot.read" | "autopilot.health"> = {
  async "autopilot.read"(context, { stale }, signal) {
    if (!stale) await catchUp(context, context.route, signal);
    const settings = settingsOf(context);
    return {
      ...settings,
      LastContactThreshold: formatDuration(settings.LastContactThreshold),
      ServerStabilizationTime: formatDuration(settings.ServerStabilizationTime),
    };
  },

  async "autopilot.health"(context, _, signal, { credentials }) {
    const health = await leadersView(context, credentials, signal);
    return health.Healthy ? health : new WithStatus(429, health);
  },
};

export function leadersView(
  context: ServingContext,
  Credentials: Credentials | undefined,
  signal: AbortSignal,
): Promise<AutopilotHealth> {
  const operation = { Name: "autopilot.health", Params: {}, Body: new Uint8Array(), Credentials };
  return context.route.reach(signal, async ({ forward }, inTime) =>
    forward ? (JSON.parse((await forward(operation, inTime)).Json) as AutopilotHealth) : ownView(context),
  );
}

export function settingsOf({ state, options }: ServerContext): Autopilot & Indexed {
  return state.tables.autopilot.get(ONLY_ROW) ?? { ...options.autopilot, CreateIndex: 0, ModifyIndex: 0 };
}

async function ownView({ raft, clock }: ServerContext): Promise<AutopilotHealth> {
  const { health, reachable } = await raft.report();
  if (!health) throw notLeading();
  const Leader = raft.status.selfId;
  const Servers = health.servers
    .map(({ member, ...server }) => ({
      ID: member.id,
      Name: memberName(member),
      Address: member.rpcAddress,
      SerfStatus: reachable.includes(member.id) ? ("alive" as const) : ("failed" as const),
      Version: member.build,
      Leader: member.id === Leader,
      Voter: member.voter,
      Healthy: server.healthy,
      LastContact: formatDuration(millis(Math.round(server.lastContactMs))),
      LastTerm: server.lastTerm,
      LastIndex: server.lastIndex,
      StableSince: toTimestamp(after(clock.now(), millis(-server.stableMs))),
    }))
    .sort((a, b) => compareText(a.Name, b.Name));
  return {
    Healthy: Servers.every(({ Healthy }) => Healthy),
    FailureTolerance: health.failureTolerance,
    Leader,
    Voters: Servers.filter(({ Voter }) => Voter).map(({ ID }) => ID),
    Servers,
  };
}
