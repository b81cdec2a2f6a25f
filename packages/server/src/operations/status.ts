// What a server can say with no leader: about itself and the other servers.
import type { ServerMember } from "@drover/api";
import { compareText, type Dictionary } from "@drover/base";
import type { ServerContext } from "../context.js";
import { memberView, RAFT_PROTOCOL } from "../views/members.js";
import type { ServerHandlers } from "./serving.js";

export const statusHandlers: ServerHandlers<
  "status.leader" | "status.peers" | "status.regions" | "agent.members"
> = {
  "status.leader": ({ raft }) => raft.status.leader?.rpcAddress ?? "",
  "status.peers": ({ raft }) => raft.status.members.map(({ rpcAddress }) => rpcAddress),
  "status.regions": ({ federation }) => federation.atlas.regions,

  async "agent.members"(context) {
    const { raft, options, federation } = context;
    const { reachable } = await raft.report();
    const { members, hasLeft } = raft.status;
    // Outside a cluster, a server knows only itself.
    const known =
      members.length > 0 && !hasLeft
        ? members.map((member) => memberView(member, reachable.includes(member.id)))
        : [ownMember(context)];
    return {
      ServerName: options.self.name,
      ServerRegion: options.self.region,
      ServerDC: options.self.datacenter,
      Members: [
        ...known,
        ...federation.atlas.all.map(({ member, answers }) => memberView(member, answers !== false)),
      ].sort((a, b) => compareText(a.Name, b.Name)),
    };
  },
};

export function ownMember({ raft: { status }, options }: ServerContext): ServerMember {
  const self = status.members.find(({ id }) => id === status.selfId);
  const view = memberView(self ?? { ...options.self, id: status.selfId, voter: false }, true);
  return status.hasLeft ? { ...view, Status: "left" } : view;
}

/** The server's sections of `agent-info`. */
export async function serverStats({
  raft,
  state,
  federation,
}: ServerContext): Promise<Dictionary<Dictionary<string>>> {
  const { lastIndex, commitIndex, snapshotIndex } = await raft.report();
  const { role, term, leader, members } = raft.status;
  return {
    nomad: {
      server: "true",
      leader: String(role === "leader"),
      leader_addr: leader?.rpcAddress ?? "",
      cluster_id: raft.status.clusterId,
      known_regions: String(federation.atlas.regions.length),
      feature_level: String(state.level),
    },
    raft: {
      state: { leader: "Leader", follower: "Follower", candidate: "Candidate" }[role],
      term: String(term),
      protocol_version: RAFT_PROTOCOL,
      last_log_index: String(lastIndex),
      commit_index: String(commitIndex),
      applied_index: String(raft.appliedIndex),
      last_snapshot_index: String(snapshotIndex),
      num_peers: String(Math.max(0, members.length - 1)),
    },
  };
}
