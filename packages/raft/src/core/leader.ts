// One term of leadership. All that only a leader knows lives here, and so ends with the term.
import type { Member } from "../contract.js";
import { Autopilot } from "./autopilot.js";
import type { Context } from "./context.js";
import { COMMAND, encodeMembers, MEMBERSHIP } from "./entry.js";
import { hasMajority, isVoter, majorityValue } from "./membership.js";
import type { Petition } from "./messages.js";
import { Replica } from "./replica.js";
import { StallWatch } from "./stall.js";

interface Read {
  readonly from: string;
  readonly round: number;
  readonly answer: (index: number) => void;
}

export class Leader {
  readonly name = "leader";
  readonly leaderId: string;
  readonly term: number;
  /** Of the entry that opens the term. */
  readonly firstIndex: number;
  /** Rises when a read needs confirming. */
  round = 0;
  readonly replicas = new Map<string, Replica>();
  readonly autopilot: Autopilot;
  readonly #context: Context;
  #heartbeatAtMs: number;
  readonly #commits = new StallWatch();
  #reads: Read[] = [];
  #transfer: { readonly to: string | undefined; readonly untilMs: number; offered: boolean } | undefined;

  constructor(context: Context, term: number) {
    this.#context = context;
    this.leaderId = context.id;
    this.term = term;
    this.autopilot = new Autopilot(context, this.replicas);
    this.#heartbeatAtMs = context.nowMs() + context.tuning.heartbeatMs;
    // A term opens by restating the membership. So the rule that each change waits for the last to commit
    // also keeps a leader from making one before it has committed in its own term.
    this.#appendMembership(context.log.membership.members);
    this.firstIndex = context.log.lastIndex;
  }

  get wakeAtMs(): number {
    let atMs = this.#heartbeatAtMs;
    for (const { wakeAtMs } of this.replicas.values()) atMs = Math.min(atMs, wakeAtMs);
    return atMs;
  }

  get transferring(): boolean {
    return this.#transfer !== undefined;
  }

  /** Why this server should stop leading, if it should. */
  get failing(): string | undefined {
    const { log, tuning } = this.#context;
    if (!hasMajority(this.#members, (id) => this.autopilot.answers(id)))
      return "a majority no longer answers";
    const waitedMs = this.#commits.observe(this.#context.nowMs(), log.commitIndex, log.lastIndex);
    return waitedMs >= tuning.stallMs ? "entries are not being committed" : undefined;
  }

  /** Appends the command, or says why not. */
  propose(command: Uint8Array): string | undefined {
    const { log, tuning } = this.#context;
    if (this.#transfer) return "This server is handing over its leadership.";
    if (log.bytesAfter(Math.min(log.commitIndex, log.syncedIndex)) > tuning.backlogBytes)
      return "Too many writes are waiting to be committed.";
    this.#append(COMMAND, command);
    return undefined;
  }

  /** Answers with an index that covers all that was committed, by anyone, before this call. */
  read(from: string, answer: (index: number) => void): void {
    this.#reads.push({ from, round: this.round + 1, answer });
  }

  /** Acts on it if that can be done right now. */
  consider({ type, memberId }: Petition): void {
    if (type === "appoint") {
      if (this.replicas.get(memberId)?.answers && isVoter(this.#members, memberId))
        this.startTransfer(memberId);
    }
    // A leader never removes itself, so it always has a vote in its own majorities. Its heir will do it.
    else if (memberId === this.leaderId) this.startTransfer();
    else this.#changeMembership(() => this.autopilot.dismiss(memberId));
  }

  startTransfer(to?: string): void {
    if (!this.#members.some(({ id, voter }) => voter && id !== this.leaderId)) return;
    const untilMs = this.#context.nowMs() + 2 * this.#context.tuning.electionMs;
    this.#transfer ??= { to, untilMs, offered: false };
  }

  flush(): void {
    const { tuning } = this.#context;
    const nowMs = this.#context.nowMs();
    this.#advanceCommit();
    const due = nowMs >= this.#heartbeatAtMs;
    if (due) {
      this.#heartbeatAtMs = nowMs + tuning.heartbeatMs;
      this.autopilot.observe();
      this.#changeMembership(() => this.autopilot.nextMembership());
    }

    const readers = this.#reads.map(({ from }) => from);
    const needsRound = this.#answerReads();
    if (needsRound) this.round++;

    for (const [id, replica] of this.replicas) {
      const isQuick = this.#isInFirstQuorum(id, (other) => other.isAheadOf(replica));
      const urgency = readers.includes(id) ? "reading" : isQuick ? "quorum" : "spare";
      // Should one of those fall silent, the next heartbeat takes the round to the others.
      const isAsked = needsRound && this.#isInFirstQuorum(id, (other) => other.confirmsBefore(replica));
      replica.flush(urgency, due || isAsked);
    }
    this.#advanceTransfer(nowMs);
  }

  get #members(): readonly Member[] {
    return this.#context.log.membership.members;
  }

  /** Of the fewest followers that make a majority with this server. One that stalls is soon overtaken. */
  #isInFirstQuorum(id: string, isAhead: (other: Replica) => boolean): boolean {
    let voters = 0;
    let ahead = 0;
    for (const member of this.#members) {
      if (member.voter) voters++;
      else if (member.id === id) return false;
      const other = member.voter && this.replicas.get(member.id);
      if (other && isAhead(other)) ahead++;
    }
    return ahead < voters >> 1;
  }

  #matchIndex(id: string): number {
    return id === this.leaderId ? this.#context.log.syncedIndex : (this.replicas.get(id)?.matchIndex ?? 0);
  }

  #append(kind: number, data: Uint8Array): void {
    const { log } = this.#context;
    log.append({ index: log.lastIndex + 1, term: this.term, kind, data });
  }

  #appendMembership(members: readonly Member[]): void {
    this.#append(MEMBERSHIP, encodeMembers(members));
    const others = new Set(members.map(({ id }) => id).filter((id) => id !== this.leaderId));
    for (const id of this.replicas.keys()) if (!others.has(id)) this.replicas.delete(id);
    for (const id of others)
      if (!this.replicas.has(id)) this.replicas.set(id, new Replica(this.#context, id, this));
  }

  #advanceCommit(): void {
    const index = majorityValue(this.#members, (id) => this.#matchIndex(id));
    // A majority is not enough for an older term's entry: a later leader could still overwrite it
    // (Raft paper, 5.4.2).
    if (index < this.firstIndex) return;
    const { log } = this.#context;
    // Whoever a change concerns should hear of it at once.
    if (log.commitIndex < log.membership.index && index >= log.membership.index) this.#heartbeatAtMs = 0;
    log.commitTo(index);
  }

  #changeMembership(decide: () => Member[] | undefined): void {
    const { commitIndex, membership } = this.#context.log;
    if (membership.index > commitIndex || this.#transfer) return;
    const next = decide();
    if (next) this.#appendMembership(next);
  }

  /** Answers the reads that are confirmed, and tells whether any of the rest needs a new round. */
  #answerReads(): boolean {
    const { commitIndex } = this.#context.log;
    if (this.#reads.length === 0 || commitIndex < this.firstIndex) return false;
    this.#reads = this.#reads.filter(({ from, round, answer }) => {
      // A follower that asks in this term has thereby confirmed it, so with three voters it takes no round.
      const confirms = (id: string): boolean =>
        id === this.leaderId || id === from || (this.replicas.get(id)?.round ?? 0) >= round;
      if (!hasMajority(this.#members, confirms)) return true;
      answer(commitIndex);
      return false;
    });
    return this.#reads.some(({ round }) => round > this.round);
  }

  #advanceTransfer(nowMs: number): void {
    if (this.#transfer && nowMs >= this.#transfer.untilMs) this.#transfer = undefined;
    const { commitIndex, lastIndex } = this.#context.log;
    // Waiting for the commit gives every accepted proposal its result before the term ends.
    if (!this.#transfer || this.#transfer.offered || commitIndex < lastIndex) return;
    const [heir] = this.#members
      .flatMap(({ id, voter }) => {
        const replica = this.replicas.get(id);
        const isWanted = voter && (this.#transfer?.to ?? id) === id;
        return isWanted && replica?.matchIndex === lastIndex ? [{ id, heardAtMs: replica.heardAtMs }] : [];
      })
      .sort((a, b) => b.heardAtMs - a.heardAtMs);
    if (!heir) return;
    this.#transfer.offered = true;
    this.#context.send(heir.id, { type: "handOver" });
  }
}
