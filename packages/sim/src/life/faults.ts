// What strikes a whole cluster, beyond what strikes Raft alone.
import type { OperationName } from "@drover/api";
import type { Dictionary } from "@drover/base";
import { COMMON_FAULTS, type Faults, pick, removal } from "@drover/raft/simulation";
import type { ServerMachine } from "../server-machine.js";
import type { Scene } from "./scene.js";
import { CONFLICT, NOT_FOUND } from "./users.js";

/** A request waits 8 s for a leader, and a removal is then repeated for some more. */
const REMOVAL_MS = 20_000;
/** Beyond every lease and deadline. A retry is due by the clock, so settling can take as long as clocks differ. */
export const SKEWS_MS = [-60_000, -10_000, -200, 0, 200, 10_000, 60_000];

export const FAULTS: Faults<Scene> = {
  ...(COMMON_FAULTS as Faults<Scene>),

  /** Losses wait for a cluster that is whole. */
  async respite(_, storm) {
    storm.heal();
    await storm.cluster.clock.advanceUntil(() => isWhole(storm.cluster), 3000);
  },

  "clock jump": (victim, { cluster }) => victim.skew(pick(cluster, SKEWS_MS)),
  "replica from a snapshot": (victim) => victim.isUp && !victim.leads && victim.reload(),

  "task failure afar": (_, { cluster }) =>
    cluster.remote.running.length > 0 && pick(cluster, cluster.remote.running).end(1),
  "task failure": (_, { cluster }) => cluster.tasks.length > 0 && pick(cluster, cluster.tasks).exit(1),
  "client crash": (_, { cluster }) => pick(cluster, cluster.clients).crash(),
  "client power cut": (_, { cluster }) => pick(cluster, cluster.clients).cutPower(),
  "client isolated": (_, { cluster }) => cluster.network.isolate(pick(cluster, cluster.clients).name),
  "client clock jump": (_, { cluster }) => pick(cluster, cluster.clients).skew(pick(cluster, SKEWS_MS)),

  transfer: (victim, { cluster }) => victim.isUp && operate(cluster, "raft.transferLeadership", idOf(victim)),
  "remove peer": removal(REMOVAL_MS, (victim, { cluster }) =>
    operate(cluster, "raft.removePeer", idOf(victim)),
  ),
  leave: removal(REMOVAL_MS, (victim) => victim.stop({ leaves: true })),
  "force leave": removal(REMOVAL_MS, async (victim, { cluster }) => {
    victim.crash();
    await cluster.clock.advance(pick(cluster, [100, 2000]));
    operate(cluster, "agent.forceLeave", { node: victim.name });
  }),
  /** Stays down for autopilot to remove, which it does only to a voter that it can spare. */
  "dead server": (victim, storm) =>
    storm.cluster.servers.length > 3 &&
    removal<Scene>(0, async (_, { cluster }) => {
      const { id } = idOf(victim);
      const isGone = (): boolean =>
        cluster.latestLeader?.raft.status.members.every((member) => member.id !== id) ?? false;
      victim.crash();
      if (await cluster.clock.advanceUntil(isGone, 10_000)) cluster.users.count("dead servers removed");
    })(victim, storm),
};

function isWhole({ servers, settled }: Scene): boolean {
  return settled && servers.every(({ isUp }) => isUp);
}

function idOf({ raft }: ServerMachine): { id: string } {
  return { id: raft.status.selfId };
}

/** As an operator would, through any server. */
function operate({ users }: Scene, name: OperationName, params: Dictionary<string>): void {
  void users.ask(name, { params, mayGet: [NOT_FOUND, CONFLICT] });
}
