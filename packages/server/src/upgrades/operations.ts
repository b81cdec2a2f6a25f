import type { AutopilotHealth, ClientBuild, ServerHealthView, UpgradeStatus } from "@drover/api";
import { compareText, groupBy } from "@drover/base";
import type { ServerContext } from "../context.js";
import { leadersView } from "../membership/autopilot.js";
import { catchUp } from "../operations/reads.js";
import type { ServerHandlers } from "../operations/serving.js";
import type { WriteHandlers } from "../operations/writing.js";
import { commonLevel, describeLaggards, highestLevel } from "./levels.js";

export const upgradeHandlers: ServerHandlers<"upgrade.status"> = {
  async "upgrade.status"(context, _, signal, { credentials }) {
    const health = await leadersView(context, credentials, signal);
    await catchUp(context, context.route, signal);
    const { raft, state } = context;
    const Servers = health.Servers.map((server) => ({
      ...server,
      FeatureLevel: raft.status.members.find(({ id }) => id === server.ID)?.featureLevel ?? 0,
      SafeToStop: isSpare(server, health),
    }));
    const standing = {
      Level: state.level,
      IsHeld: state.isLevelHeld,
      Servers,
      Clients: clientBuilds(context),
    };
    return { ...standing, Next: nextStep(context, standing) };
  },
};

export const upgradeWrites: WriteHandlers<"upgrade.hold" | "upgrade.finalize"> = {
  async "upgrade.hold"({ levels, commit, state }) {
    const { index } = await levels.hold(commit);
    return { index, result: { Index: index, Level: state.level } };
  },

  async "upgrade.finalize"({ levels, commit, state }) {
    const { index } = await levels.finalize(commit);
    return { index, result: { Index: index, Level: state.level } };
  },
};

/** Whether a majority of the voters would still be healthy without it. */
function isSpare({ ID, Voter }: ServerHealthView, { Servers }: AutopilotHealth): boolean {
  const voters = Servers.filter((one) => one.Voter);
  return !Voter || 2 * voters.filter((one) => one.Healthy && one.ID !== ID).length > voters.length;
}

function clientBuilds({ state }: ServerContext): ClientBuild[] {
  const builds = [...state.tables.nodes.scan()]
    .filter(({ Status }) => Status !== "down")
    .map(({ Attributes, FeatureLevel }) => ({ Version: Attributes["drover.version"] ?? "", FeatureLevel }));
  return [...groupBy(builds, (build) => JSON.stringify(build))]
    .sort(([a], [b]) => compareText(a, b))
    .flatMap(([, alike]) => (alike[0] ? { ...alike[0], Count: alike.length } : []));
}

function nextStep(
  context: ServerContext,
  { Level, IsHeld, Servers, Clients }: Omit<UpgradeStatus, "Next">,
): string {
  const unwell = Servers.filter(({ Healthy }) => !Healthy).map(({ Name }) => Name);
  if (unwell.length > 0) return `Bring ${unwell.join(", ")} back to health.`;
  const laggards = describeLaggards(context, highestLevel(context));
  if (laggards) return `Upgrade the other servers, or go back. ${laggards}`;
  if (new Set(Servers.map(({ Version }) => Version)).size > 1) return "Bring every server to one version.";
  const common = commonLevel(context);
  if (common > Level)
    return IsHeld
      ? `Run "operator upgrade finalize" to raise the level to ${common}, or go back.`
      : `Wait: the level is about to rise to ${common}.`;
  const isBehind = ({ Version, FeatureLevel }: ClientBuild): boolean =>
    FeatureLevel < Level || Version !== Servers[0]?.Version;
  if (Clients.some(isBehind)) return "Upgrade the clients.";
  return IsHeld ? "Upgrade the servers." : "Nothing: every agent runs one version.";
}
