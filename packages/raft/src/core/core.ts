// Raft as a state machine without I/O. Its owner feeds it events, then calls `takeWork` and does what that
// says. The core itself holds back whatever must wait for the disk, so work is safe to do in any order.
import { invariant, type Random } from "@drover/base";
import type { Tuning } from "../tuning.js";
import { HANDS_OFF } from "./autopilot.js";
import { Candidate } from "./candidate.js";
import type { Context, Errand } from "./context.js";
import { ElectionTimer } from "./election-timer.js";
import type { SnapshotHeader } from "./entry.js";
import { Follower } from "./follower.js";
import { Leader } from "./leader.js";
import type { Log, LogWrite } from "./log.js";
import { isVoter } from "./membership.js";
import type { Body, Message, Petition, VoteRequest } from "./messages.js";
import { type ReadAnswer, Reads } from "./reads.js";
import type { Replica } from "./replica.js";
import { StallWatch } from "./stall.js";

/** While the disk hangs on a vote, messages beyond this many are dropped rather than held. */
const MAX_HELD_MESSAGES = 1024;

export interface Vote {
  readonly term: number;
  readonly votedFor: string | undefined;
}

export type Write = { readonly vote: Vote } | { readonly log: LogWrite };

export interface Work {
  /** To be synced, and then reported with `written`. There is one at a time: what waits forms the next. */
  readonly write: Write | undefined;
  readonly messages: readonly (Message & { readonly to: string })[];
  readonly errands: readonly Errand[];
  /** When to call `takeWork` again, if nothing happens before. */
  readonly wakeAtMs: number;
}

export interface CoreSetup {
  readonly id: string;
  readonly log: Log;
  readonly vote: Vote;
  readonly tuning: Tuning;
  readonly random: Random;
  readonly nowMs: () => number;
}

export class Core {
  readonly id: string;
  readonly log: Log;
  /** Of the state machine's thread. */
  readonly pings = { sent: 0, answered: 0 };
  /** What that thread last said that it may be excused. */
  longestPauseMs = 0;
  /** How far the state machine has come. The owner keeps it current. */
  appliedIndex = 0;
  policy = HANDS_OFF;
  /** While set, it takes no part. Its owner clears it to have it join again. */
  hasLeft = false;
  /** A leader has contradicted its committed entries, as one can after a loss of data. It must not go on. */
  hasDiverged = false;
  /** Why this server last gave up leading. */
  resignation: string | undefined;
  readonly #context: Context;
  readonly #timer: ElectionTimer;
  readonly #reads: Reads;
  readonly #stalls = { disk: new StallWatch(), apply: new StallWatch(), ping: new StallWatch() };
  #role: Follower | Candidate | Leader;
  #vote: Vote;
  #syncedVote: Vote;
  #writing: Write | undefined;
  #messages: (Message & { to: string })[] = [];
  #errands: Errand[] = [];

  constructor({ id, log, vote, tuning, random, nowMs }: CoreSetup) {
    this.id = id;
    this.log = log;
    this.#vote = this.#syncedVote = vote;
    this.#context = {
      id,
      log,
      tuning,
      nowMs,
      policy: () => this.policy,
      send: (to, body) => {
        if (this.#messages.length < MAX_HELD_MESSAGES) this.#messages.push({ to, term: this.term, body });
      },
      request: (errand) => void this.#errands.push(errand),
    };
    this.#role = new Follower(this.#context);
    this.#reads = new Reads(tuning, random);
    this.#timer = new ElectionTimer(tuning, random);
    this.#timer.reset(nowMs());
    // A pre-vote disturbs nobody, so a server need not sit out a timeout to learn that there is no leader.
    this.#hurry();
  }

  get term(): number {
    return this.#vote.term;
  }

  get role(): "follower" | "candidate" | "leader" {
    return this.#role.name;
  }

  get leaderId(): string | undefined {
    return this.#role.leaderId;
  }

  /** What only a leader can do, while this server is one. */
  get leader(): Leader | undefined {
    return this.#role instanceof Leader ? this.#role : undefined;
  }

  /** Where the result of an errand goes, unless it is no longer wanted. */
  replicaFor({ peer, term }: Errand): Replica | undefined {
    return term === this.term ? this.leader?.replicas.get(peer) : undefined;
  }

  receive(from: string, { term, body }: Message): void {
    if (this.hasLeft) return;
    if (term > this.term) this.#enter(term);
    if (term === this.term) this.#handle(from, body);
    // Any answer shows the sender the newer term. This one means nothing more, whatever it has become since.
    else if (body.type === "append" || body.type === "voteRequest")
      this.#context.send(from, { type: "voteReply", pre: true, granted: false, inDoubt: false });
  }

  read(answer: ReadAnswer): void {
    this.#reads.add(this.#context.nowMs(), answer);
  }

  leave(): void {
    this.hasLeft = true;
    this.#resign("it has left the cluster");
  }

  petition(petition: Petition): void {
    if (this.leader) this.leader.consider(petition);
    else if (this.leaderId !== undefined) this.#context.send(this.leaderId, petition);
  }

  /** Messages to this server may have been lost, and can now get through. */
  peerConnected(id: string): void {
    if (this.#role instanceof Candidate) this.#role.ask(id);
    this.leader?.replicas.get(id)?.flush("quorum", true);
  }

  /** This server is known not to be running, which silence alone never proves. */
  peerGone(id: string): void {
    if (id !== this.leaderId || this.leader) return;
    this.#role = new Follower(this.#context);
    this.#hurry(id);
  }

  /** Starts a new cluster from this server. */
  found(members: SnapshotHeader["members"]): void {
    invariant(this.log.lastIndex === 0, "a founder's log is empty");
    this.log.adopt({ index: 0, term: 0, members });
    this.#timer.hurry(this.#context.nowMs(), 0);
  }

  /** Takes in a synced snapshot, this server's own or a leader's. */
  snapshotSaved(header: SnapshotHeader): void {
    if (header.commitTerm > this.term) this.#enter(header.commitTerm);
    const kept = this.log.adopt(header);
    invariant(kept || !this.leader, "a leader holds all that was committed by its term");
  }

  /** Drops entries up to `index`, except those that a follower is still catching up on. */
  trim(index: number): void {
    const needed = [...(this.leader?.replicas.values() ?? [])].map((replica) => replica.neededIndex);
    this.log.trim(Math.min(index, ...needed));
  }

  written(): void {
    invariant(this.#writing, "a write was under way");
    if ("vote" in this.#writing) this.#syncedVote = this.#writing.vote;
    else this.log.written(this.#context.tuning.cacheBytes);
    this.#writing = undefined;
  }

  takeWork(): Work {
    const nowMs = this.#context.nowMs();
    this.#checkTimeouts(nowMs);
    this.#askForReadIndex(nowMs);
    if (!(this.#role instanceof Candidate)) this.#role.flush();
    return {
      write: this.#writing ? undefined : (this.#writing = this.#nextWrite()),
      // Every message speaks for the term and the vote, so none leaves before they are synced.
      messages: this.#vote === this.#syncedVote ? this.#messages.splice(0) : [],
      errands: this.#errands.splice(0),
      wakeAtMs: Math.min(this.leader?.wakeAtMs ?? this.#timer.dueAtMs, this.#reads.deadlineMs),
    };
  }

  #nextWrite(): Write | undefined {
    if (this.#vote !== this.#syncedVote) return { vote: this.#vote };
    const log = this.log.takeWrite();
    return log && { log };
  }

  #handle(from: string, body: Body): void {
    const role = this.#role;
    switch (body.type) {
      case "voteRequest":
        return this.#context.send(from, {
          type: "voteReply",
          pre: body.pre,
          granted: this.#grant(from, body),
          inDoubt: this.log.isInDoubt,
        });
      case "voteReply":
        if (!(role instanceof Candidate)) return;
        role.count(from, body);
        return this.#tally(role);
      case "append":
        this.hasDiverged ||= this.log.contradicts(body);
        return this.hasDiverged ? this.leave() : this.#follow(from).append(from, body);
      case "committed":
        return this.#follow(from).commitTo(body.index);
      case "readReply":
        this.#follow(from).commitTo(body.index);
        return this.#reads.answer(body.id, body.index);
      case "handOver":
        if (this.#eligible(this.#context.nowMs())) this.#campaign({ pre: false });
        return;
      case "appoint":
      case "remove":
        return this.leader?.consider(body);
      case "dismissed":
        return this.leave();
      case "accepted":
        return this.leader?.replicas.get(from)?.accepted(body);
      case "rejected":
        return this.leader?.replicas.get(from)?.rejected(body);
      case "readRequest":
        return this.leader?.read(from, (index) =>
          this.#context.send(from, { type: "readReply", id: body.id, index }),
        );
    }
  }

  #enter(term: number): void {
    if (this.leader) this.#resign("a later term has begun");
    this.#vote = { term, votedFor: undefined };
    this.#role = new Follower(this.#context);
  }

  #resign(reason: string): void {
    this.resignation = reason;
    this.#role = new Follower(this.#context);
    this.#timer.reset(this.#context.nowMs());
  }

  #follow(leaderId: string): Follower {
    invariant(!this.leader, "a term has one leader");
    this.#timer.reset(this.#context.nowMs());
    if (this.#role instanceof Follower && this.#role.leaderId === leaderId) return this.#role;
    this.#reads.askAgain();
    return (this.#role = new Follower(this.#context, leaderId));
  }

  /** Membership plays no part: a server may have been made a voter by an entry that it has yet to receive. */
  #grant(to: string, { pre, lastIndex, lastTerm }: VoteRequest): boolean {
    if ((lastTerm - this.log.lastTerm || lastIndex - this.log.lastIndex) < 0) return false;
    if (pre) {
      if (this.leader || (this.#role instanceof Follower && this.#role.hearsLeader)) return false;
      this.#timer.giveWay(this.#context.nowMs());
      // Of two that ask at once, one must yield, or each would go on to vote for itself.
      if (this.#role instanceof Candidate && this.#role.pre && to < this.id)
        this.#role = new Follower(this.#context);
      return true;
    }
    if (this.#vote.votedFor === undefined) this.#vote = { term: this.term, votedFor: to };
    if (this.#vote.votedFor !== to) return false;
    this.#timer.reset(this.#context.nowMs());
    return true;
  }

  #checkTimeouts(nowMs: number): void {
    const stall = this.#stall(nowMs);
    if (this.#role instanceof Leader) {
      const reason = stall ?? this.#role.failing;
      if (reason !== undefined) this.#resign(reason);
    } else if (nowMs >= this.#timer.dueAtMs) {
      this.#timer.preVoted(nowMs);
      if (this.#eligible(nowMs)) this.#campaign({ pre: true });
      else this.#role = new Follower(this.#context);
    }
  }

  #stall(nowMs: number): string | undefined {
    const { syncedIndex, lastIndex, commitIndex } = this.log;
    const { stallMs } = this.#context.tuning;
    const diskMs = this.#stalls.disk.observe(nowMs, syncedIndex, lastIndex);
    const applyMs = this.#stalls.apply.observe(nowMs, this.appliedIndex, commitIndex);
    const pingMs = this.#stalls.ping.observe(nowMs, this.pings.answered, this.pings.sent);
    if (diskMs >= stallMs) return "its disk is not keeping up";
    const patienceMs = stallMs + this.longestPauseMs;
    if (applyMs >= patienceMs) return "it is not applying committed entries";
    return pingMs >= patienceMs ? "its main thread does not respond" : undefined;
  }

  #eligible(nowMs: number): boolean {
    if (this.hasLeft) return false;
    return isVoter(this.log.membership.members, this.id) && this.#stall(nowMs) === undefined;
  }

  #hurry(absent?: string): void {
    const queue = this.log.membership.members.filter(({ id, voter }) => voter && id !== absent);
    const turn = queue.findIndex(({ id }) => id === this.id);
    if (turn >= 0) this.#timer.hurry(this.#context.nowMs(), turn);
  }

  #campaign({ pre }: { pre: boolean }): void {
    if (!pre) {
      this.#vote = { term: this.term + 1, votedFor: this.id };
      this.#timer.reset(this.#context.nowMs());
    }
    this.#tally((this.#role = new Candidate(this.#context, { pre })));
  }

  #tally(candidate: Candidate): void {
    if (!candidate.won) return;
    if (candidate.pre) return this.#campaign({ pre: false });
    this.#role = new Leader(this.#context, this.term);
    this.#reads.askAgain();
  }

  #askForReadIndex(nowMs: number): void {
    const id = this.#reads.takeQuestion(nowMs);
    if (id === undefined) return;
    if (this.leader) this.leader.read(this.id, (index) => this.#reads.answer(id, index));
    else if (this.leaderId !== undefined) this.#context.send(this.leaderId, { type: "readRequest", id });
  }
}
