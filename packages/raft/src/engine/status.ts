import type { Logger } from "@drover/base";
import type { RaftStatus } from "../contract.js";
import type { Core } from "../core/core.js";

/** The core's status, which is `previous` itself if nothing has changed. */
export function statusOf(core: Core, fedIndex: number, previous: RaftStatus | undefined): RaftStatus {
  const { role, term, leaderId } = core;
  const { members } = core.log.membership;
  const leader = members.find(({ id }) => id === leaderId);
  const leadingTerm = core.leader && fedIndex >= core.leader.firstIndex ? term : undefined;
  const unchanged =
    previous?.role === role &&
    previous.term === term &&
    previous.members === members &&
    previous.leader === leader &&
    previous.leadingTerm === leadingTerm;
  return unchanged ? previous : { selfId: core.id, role, term, leader, members, leadingTerm };
}

export function logChange(
  log: Logger,
  before: RaftStatus | undefined,
  { role, term, leader, members }: RaftStatus,
  resignation: string | undefined,
): void {
  if (before?.role === "leader" && role !== "leader") log.info({ reason: resignation }, "stopped leading");
  if (leader && leader.id !== before?.leader?.id)
    log.info({ leader: leader.name, term }, "the cluster has a leader");
  if (!leader && before?.leader) log.info({ term }, "the cluster has no leader");
  const roster = (list: RaftStatus["members"]): string[] =>
    list.map(({ name, voter }) => (voter ? name : `${name} (learner)`));
  if (roster(members).join() !== roster(before?.members ?? []).join())
    log.info({ servers: roster(members) }, "membership changed");
}
