// A leader's judgement of the other servers, and of which change of membership comes next.
import type { AutopilotPolicy, ClusterHealth, Member, ServerHealth } from "../contract.js";
import type { Context } from "./context.js";
import { describes, hasMajority, type Profile } from "./membership.js";
import type { Replica } from "./replica.js";

/** A removed server is told for this many heartbeats. One that misses them all is taken in again. */
const DISMISSAL_BEATS = 20;

export const HANDS_OFF: AutopilotPolicy = {
  lastContactMs: Infinity,
  maxTrailingEntries: Infinity,
  stabilizationMs: Infinity,
  removesDead: false,
  minVoters: 0,
  featureLevel: 0,
};

export class Autopilot {
  readonly #context: Context;
  readonly #replicas: ReadonlyMap<string, Replica>;
  /** Servers that the membership does not yet show as they are. */
  readonly #seen = new Map<string, Profile>();
  readonly #standing = new Map<string, { readonly healthy: boolean; readonly sinceMs: number }>();
  /** Servers removed on request, with the times that each is still to be told. */
  readonly #dismissals = new Map<string, number>();
  /** The commit index at the last heartbeat: under load, nobody quite reaches the present one. */
  #recentCommitIndex = 0;

  constructor(context: Context, replicas: ReadonlyMap<string, Replica>) {
    this.#context = context;
    this.#replicas = replicas;
  }

  get health(): ClusterHealth {
    const servers = this.#members.map((member) => this.#healthOf(member));
    const voters = servers.filter(({ member }) => member.voter);
    const spare = voters.filter(({ healthy }) => healthy).length - (voters.length >> 1) - 1;
    return { failureTolerance: Math.max(0, spare), servers };
  }

  /** A server has opened a stream. If it was removed, it has since been restarted or told to join. */
  welcome(profile: Profile): void {
    this.#dismissals.delete(profile.id);
    this.notice(profile);
  }

  /** A server is there, and should be a member. */
  notice(profile: Profile): void {
    if (this.#dismissals.has(profile.id)) return;
    // Of two ids at one address only the later can be running. Keeping both would swap them for ever.
    for (const [id, other] of this.#seen)
      if (other.raftAddress === profile.raftAddress) this.#seen.delete(id);
    this.#seen.set(profile.id, profile);
  }

  /** Called at each heartbeat. */
  observe(): void {
    const { log } = this.#context;
    const nowMs = this.#context.nowMs();
    for (const id of this.#standing.keys()) if (!this.#member(id)) this.#standing.delete(id);
    for (const { id } of this.#members) {
      const healthy = this.#isHealthy(id);
      if (this.#standing.get(id)?.healthy !== healthy) this.#standing.set(id, { healthy, sinceMs: nowMs });
    }
    this.#recentCommitIndex = log.commitIndex;
    if (log.membership.index > log.commitIndex) return;
    for (const [id, left] of this.#dismissals) {
      this.#context.send(id, { type: "dismissed" });
      if (left > 1) this.#dismissals.set(id, left - 1);
      else this.#dismissals.delete(id);
    }
  }

  /** Starts to remove a follower, and gives the membership to append, unless it would leave no majority that answers. */
  dismiss(id: string): Member[] | undefined {
    const rest = this.#without(id);
    if (!hasMajority(rest, (other) => this.answers(other))) return undefined;
    this.#seen.delete(id);
    this.#dismissals.set(id, DISMISSAL_BEATS);
    return rest.length < this.#members.length ? rest : undefined;
  }

  /** The next step, if one is due. It adds or removes at most one voter, so that majorities overlap. */
  nextMembership(): Member[] | undefined {
    return this.#admission() ?? this.#promotion() ?? this.#cleanUp();
  }

  answers(id: string): boolean {
    return this.#replicas.get(id)?.answers ?? id === this.#context.id;
  }

  get #members(): readonly Member[] {
    return this.#context.log.membership.members;
  }

  #member(id: string): Member | undefined {
    return this.#members.find((member) => member.id === id);
  }

  #with(changed: Member): Member[] {
    return this.#members.map((member) => (member.id === changed.id ? changed : member));
  }

  #without(id: string): Member[] {
    return this.#members.filter((member) => member.id !== id);
  }

  #admission(): Member[] | undefined {
    for (const profile of this.#seen.values()) {
      const known = this.#member(profile.id);
      if (known && !describes(profile, known)) return this.#with({ ...profile, voter: known.voter });
      if (known || profile.featureLevel < this.#context.policy().featureLevel) {
        this.#seen.delete(profile.id);
        continue;
      }
      // A new id at a member's address is that server with its data gone. It has forgotten its votes
      // and its log, so the old member goes and the new one starts as a learner.
      const replaced = this.#members.find(({ raftAddress }) => raftAddress === profile.raftAddress);
      if (!replaced) return [...this.#members, { ...profile, voter: false }];
      if (!this.answers(replaced.id)) return this.#without(replaced.id);
    }
    return undefined;
  }

  #promotion(): Member[] | undefined {
    const { membership } = this.#context.log;
    const ready = membership.members.find((member) => {
      if (member.voter) return false;
      const { healthy, stableMs, lastContactMs, lastIndex } = this.#healthOf(member);
      // However lenient the policy, a voter that has just died could cost the majority.
      const isThere = lastContactMs < this.#context.tuning.electionMs && lastIndex >= membership.index;
      return healthy && isThere && stableMs >= this.#context.policy().stabilizationMs;
    });
    return ready && this.#with({ ...ready, voter: true });
  }

  #cleanUp(): Member[] | undefined {
    const { removesDead, minVoters } = this.#context.policy();
    if (!removesDead) return undefined;
    const hasSpareVoters = this.#members.filter(({ voter }) => voter).length > minVoters;
    const dead = this.#members.find(
      ({ id, voter }) => this.#silentMs(id) >= this.#context.tuning.deadMs && (hasSpareVoters || !voter),
    );
    return dead && this.#without(dead.id);
  }

  #silentMs(id: string): number {
    const replica = this.#replicas.get(id);
    return replica ? this.#context.nowMs() - replica.heardAtMs : 0;
  }

  #isHealthy(id: string): boolean {
    const replica = this.#replicas.get(id);
    if (!replica) return true;
    const { lastContactMs, maxTrailingEntries } = this.#context.policy();
    // An idle server has nothing to answer between heartbeats.
    const isInTouch = this.#silentMs(id) <= lastContactMs + this.#context.tuning.heartbeatMs;
    const { matchIndex } = replica;
    return isInTouch && matchIndex > 0 && this.#recentCommitIndex - matchIndex <= maxTrailingEntries;
  }

  #healthOf(member: Member): ServerHealth {
    const { log } = this.#context;
    const nowMs = this.#context.nowMs();
    const healthy = this.#isHealthy(member.id);
    const standing = this.#standing.get(member.id);
    const lastIndex = this.#replicas.get(member.id)?.matchIndex ?? log.syncedIndex;
    return {
      member,
      healthy,
      stableMs: standing?.healthy === healthy ? nowMs - standing.sinceMs : 0,
      lastContactMs: this.#silentMs(member.id),
      lastIndex,
      lastTerm: log.termAt(lastIndex) ?? 0,
    };
  }
}
