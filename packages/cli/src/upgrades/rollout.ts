// Takes the servers through an upgrade, one at a time. It keeps no state: whatever it has not finished is as it was.
import { type Clock, DroverError, explain, hasCode, sleep } from "@drover/base";
import type { UpgradeStatus, UpgradingServer } from "@drover/sdk";

const LOOK_MS = 250;
/** `StableSince` is reckoned anew for each answer, and so wavers a little. */
const SHORTEST_RESTART_MS = 200;

export interface Rollout {
  readonly clock: Clock;
  readonly signal: AbortSignal;
  /** For how long all must be well before the next server's turn. */
  readonly settleMs: number;
  /** For how long that is waited for. */
  readonly timeoutMs: number;
  readonly status: () => Promise<UpgradeStatus>;
  readonly appoint: (heir: UpgradingServer) => Promise<unknown>;
  /** Resolves once the server has been started on its new build. */
  readonly upgrade: (server: UpgradingServer) => Promise<void>;
  readonly say: (line: string) => void;
}

/** Followers first. */
export function inTurn(servers: readonly UpgradingServer[]): UpgradingServer[] {
  return servers.toSorted((a, b) => Number(a.Leader) - Number(b.Leader));
}

/** Throws unless every server is healthy, and the cluster could do without any of these. */
export function requireFit(status: UpgradeStatus, servers: readonly UpgradingServer[]): void {
  const flaw = flawIn(status, status);
  if (flaw) throw new DroverError("conflict", `The cluster is not fit for an upgrade: ${flaw}.`);
  const needed = servers.find(({ SafeToStop }) => !SafeToStop);
  if (needed)
    throw new DroverError("conflict", `The cluster would not serve while ${needed.Name} is stopped.`, {
      hint: "It takes three voters to upgrade with no downtime. With fewer, restart each yourself.",
    });
}

/** `names` lose each server that is done, so after a failure they say which are not. */
export async function roll(
  rollout: Rollout,
  start: UpgradeStatus,
  names: Set<string>,
): Promise<UpgradeStatus> {
  const { say } = rollout;
  for (let status = start; ;) {
    const [server] = inTurn(status.Servers.filter(({ Name }) => names.has(Name)));
    if (!server) return status;
    if (server.Leader) {
      const [heir] = status.Servers.filter(({ Leader, Voter }) => Voter && !Leader).toSorted(
        (a, b) => b.FeatureLevel - a.FeatureLevel,
      );
      if (heir) {
        say(`Handing leadership from ${server.Name} to ${heir.Name}`);
        await rollout.appoint(heir);
        status = await settled(rollout, status);
      }
    }
    say(`Upgrading ${server.Name}`);
    const before = asIn(status, server);
    await rollout.upgrade(server);
    status = await settled(rollout, status);
    const now = asIn(status, server);
    requireRestarted(before, now);
    names.delete(server.Name);
    say(`${server.Name} has caught up. It runs ${now.Version}, which supports level ${now.FeatureLevel}`);
  }
}

function asIn({ Servers }: UpgradeStatus, server: UpgradingServer): UpgradingServer {
  return Servers.find(({ Name }) => Name === server.Name) ?? server;
}

/** A command that was aimed at the wrong host succeeds all the same. */
function requireRestarted(before: UpgradingServer, now: UpgradingServer): void {
  const wasAway = Date.parse(now.StableSince) - Date.parse(before.StableSince) > SHORTEST_RESTART_MS;
  if (wasAway || now.Version !== before.Version || now.FeatureLevel !== before.FeatureLevel) return;
  throw new DroverError("conflict", `${now.Name} was not seen to restart, and still runs ${now.Version}.`, {
    hint: "Check that the command acts on the server that it is told of.",
  });
}

/** Waits until all has been well, without a break, for long enough. The agent that is asked may be the one that restarts. */
async function settled(rollout: Rollout, before: UpgradeStatus): Promise<UpgradeStatus> {
  const { clock, signal, settleMs, timeoutMs } = rollout;
  const startMs = clock.monotonicMs();
  let [wellSinceMs, lastFlaw, goal]: [number, string, number | undefined] = [startMs, "", undefined];
  for (; ; await sleep(clock, LOOK_MS, signal)) {
    const status = await rollout.status().catch((error: unknown) => {
      if (hasCode(error, "unavailable", "outcome-unknown")) return explain(error).split("\n")[0] ?? "";
      throw error;
    });
    if (typeof status !== "string") goal ??= status.Servers.find(({ Leader }) => Leader)?.LastIndex;
    const flaw = typeof status === "string" ? status : flawIn(status, before, goal);
    const nowMs = clock.monotonicMs();
    if (flaw !== undefined) [wellSinceMs, lastFlaw] = [nowMs, flaw];
    else if (typeof status !== "string" && nowMs - wellSinceMs >= settleMs) return status;
    if (wellSinceMs - startMs > timeoutMs)
      throw new DroverError("unavailable", `The cluster did not settle: ${lastFlaw}`);
  }
}

function flawIn({ Servers }: UpgradeStatus, before: UpgradeStatus, goal = 0): string | undefined {
  for (const { Name, Voter } of [...before.Servers, ...Servers]) {
    const now = Servers.find((one) => one.Name === Name);
    if (!now) return `${Name} is no longer a member`;
    if (!now.Healthy || now.SerfStatus !== "alive") return `${Name} is not healthy`;
    if (now.LastIndex < goal) return `${Name} has not caught up`;
    if (Voter && !now.Voter) return `${Name} does not vote again yet`;
  }
  return undefined;
}
