// What operators do to the set of servers: join, list, remove, and choose a leader.
import { compareText, DroverError, explain, formatAddress, parseAddress, quote } from "@drover/base";
import type { Member } from "@drover/raft";
import type { ServerContext } from "../context.js";
import { catchUp } from "../operations/reads.js";
import type { ServerHandlers, ServingContext } from "../operations/serving.js";
import { memberName, RAFT_PROTOCOL } from "../views/members.js";

const MOST_JOIN_ADDRESSES = 64;

export const peerHandlers: ServerHandlers<
  "agent.join" | "agent.forceLeave" | "raft.peers" | "raft.removePeer" | "raft.transferLeadership"
> = {
  async "agent.join"({ raft, options, federation }, { address: given }, signal) {
    if (given.length > MOST_JOIN_ADDRESSES)
      throw new DroverError("too-large", `At most ${MOST_JOIN_ADDRESSES} servers can be joined at a time.`);
    const { port } = parseAddress(options.self.raftAddress, 0);
    const outcomes = await raft.join(
      given.map((address) => formatAddress(parseAddress(address, port))),
      signal,
    );
    const refusals = outcomes.map(async ({ address, failure }) => {
      const isJoined = failure === undefined || (await federation.join(address, signal).catch(() => false));
      return isJoined ? [] : [`Could not join ${address}. ${failure}`];
    });
    const failures = (await Promise.all(refusals)).flat();
    const joined = outcomes.length - failures.length;
    const text = failures.join("\n");
    return { num_joined: joined, error: joined === 0 ? text : "", warning: joined === 0 ? "" : text };
  },

  async "agent.forceLeave"(context, { node }, signal) {
    const { atlas } = context.federation;
    const foreign = atlas.all.filter(({ member }) => memberName(member) === node);
    if (foreign.length > 0) {
      const idsOf = (isUp: boolean): string[] =>
        foreign.filter(({ answers }) => (answers !== false) === isUp).map(({ member }) => member.id);
      atlas.forget((one) => foreign.includes(one) && one.answers === false);
      return { Removed: idsOf(false), Running: idsOf(true) };
    }
    const named = (await currentMembers(context, signal)).filter((member) =>
      [member.name, memberName(member)].includes(node),
    );
    const { reachable } = await context.raft.report();
    const Running = named.map(({ id }) => id).filter((id) => reachable.includes(id));
    const failed = named.filter(({ id }) => !reachable.includes(id));
    for (const member of failed) await remove(context, member, signal);
    return { Removed: failed.map(({ id }) => id), Running };
  },

  async "raft.peers"(context, { stale }, signal) {
    const members = stale ? context.raft.status.members : await currentMembers(context, signal);
    const Servers = members.map((member) => ({
      ID: member.id,
      Node: memberName(member),
      Address: member.rpcAddress,
      Leader: member.id === context.raft.status.leader?.id,
      Voter: member.voter,
      RaftProtocol: RAFT_PROTOCOL,
    }));
    return { Servers: Servers.sort((a, b) => compareText(a.Node, b.Node)), Index: 0 };
  },

  async "raft.removePeer"(context, params, signal) {
    await remove(context, await chosenMember(context, params, signal), signal);
    return null;
  },

  async "raft.transferLeadership"(context, params, signal) {
    const heir = await chosenMember(context, params, signal);
    const leader = context.raft.status.leader ?? heir;
    if (!heir.voter) throw new DroverError("conflict", `Server ${quote(heir.name)} is not a voter yet.`);
    await context.raft.appoint(heir.id, signal);
    return {
      From: { ID: leader.id, Address: leader.rpcAddress },
      To: { ID: heir.id, Address: heir.rpcAddress },
      Noop: leader.id === heir.id,
      Err: null,
    };
  },
};

/** Gives up this server's membership. If that cannot be done, it stays a member, as after any other stop. */
export async function leave(context: ServerContext, signal: AbortSignal): Promise<void> {
  const { members, selfId, hasLeft } = context.raft.status;
  const self = members.find(({ id }) => id === selfId);
  if (!self || hasLeft) return;
  await remove(context, self, signal).catch((error: unknown) =>
    context.log.warn({ reason: explain(error) }, "stopping without leaving the cluster"),
  );
}

/** The leader guards the majority too, but cannot say why it refuses. */
async function remove({ raft }: ServerContext, member: Member, signal: AbortSignal): Promise<void> {
  const { reachable } = await raft.report();
  const voters = raft.status.members.filter(({ id, voter }) => voter && id !== member.id);
  if (voters.length === 0)
    throw new DroverError("conflict", `Server ${quote(member.name)} is the only voter.`);
  const failed = voters.filter(({ id }) => !reachable.includes(id)).map(({ name }) => quote(name));
  if (2 * failed.length >= voters.length) {
    throw new DroverError(
      "conflict",
      `Without ${quote(member.name)}, no majority of the voters would answer.`,
      {
        hint: `First start or remove ${failed.join(", ")}.`,
      },
    );
  }
  await raft.remove(member.id, signal);
}

async function currentMembers(context: ServingContext, signal: AbortSignal): Promise<readonly Member[]> {
  await catchUp(context, context.route, signal);
  return context.raft.status.members;
}

async function chosenMember(
  context: ServingContext,
  { id, address }: { readonly id: string; readonly address: string },
  signal: AbortSignal,
): Promise<Member> {
  if ((id === "") === (address === ""))
    throw new DroverError("invalid", "Name the server by either its id or its address.");
  const members = await currentMembers(context, signal);
  const member = members.find((one) => one.id === id || [one.rpcAddress, one.raftAddress].includes(address));
  if (member) return member;
  const sought = id === "" ? `address ${quote(address)}` : `id ${quote(id)}`;
  throw new DroverError("not-found", `The ${sought} was not found in the Raft configuration.`, {
    hint: '"operator raft list-peers" shows the servers.',
  });
}
