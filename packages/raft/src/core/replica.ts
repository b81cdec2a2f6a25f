// The leader's view of one follower, and the flow of entries to it. Appends are sent ahead of their
// answers. A lost one shows when the next append or heartbeat is rejected, and the flow then rewinds.
import { Pace, Queue } from "@drover/base";
import type { Context } from "./context.js";
import type { Entry } from "./entry.js";
import type { Accepted, Rejected } from "./messages.js";

/** A follower that has advanced this recently is still catching up, and the log it needs is kept. */
const CATCHING_UP_MS = 60_000;

/** Whether commits wait for a follower, or a read of its own does, or nothing does. */
export type Urgency = "quorum" | "reading" | "spare";

export class Replica {
  /** The follower has synced our log this far. */
  matchIndex = 0;
  /** The latest round that it has answered. */
  round = 0;
  /** At first the time of election, so that a new leader has a full timeout to hear from it. */
  heardAtMs: number;

  readonly #context: Context;
  readonly #id: string;
  readonly #leader: { readonly term: number; readonly round: number };
  readonly #newsPace: Pace;
  readonly #entryPace: Pace;
  /** When the follower is to be told of a commit, if no append has done so by then. */
  #newsAtMs = Infinity;
  #isHoldingBack = false;
  #nextIndex: number;
  #attempt = 1;
  /** The last index of each unanswered append. */
  #inFlight = new Queue<number>();
  #awaiting: "load" | "snapshot" | undefined;
  #toldCommitIndex = 0;
  #advancedAtMs = -Infinity;
  #confirmedAtMs = -Infinity;

  constructor(context: Context, id: string, leader: { readonly term: number; readonly round: number }) {
    this.#context = context;
    this.#id = id;
    this.#leader = leader;
    this.#newsPace = new Pace(context.tuning.pace);
    this.#entryPace = new Pace(context.tuning.pace);
    this.#nextIndex = context.log.lastIndex;
    this.heardAtMs = context.nowMs();
  }

  /** Of two that are level, the one that got there sooner is ahead. */
  isAheadOf(other: Replica): boolean {
    if (this.matchIndex !== other.matchIndex) return this.matchIndex > other.matchIndex;
    return this.#advancedAtMs < other.#advancedAtMs;
  }

  /** Whether it has answered a later round, or the same one sooner. */
  confirmsBefore(other: Replica): boolean {
    return this.round === other.round ? this.#confirmedAtMs < other.#confirmedAtMs : this.round > other.round;
  }

  get wakeAtMs(): number {
    return Math.min(this.#newsAtMs, this.#isHoldingBack ? this.#entryPace.nextAtMs : Infinity);
  }

  get answers(): boolean {
    return this.#context.nowMs() - this.heardAtMs < 2 * this.#context.tuning.electionMs;
  }

  /** Trimming past this would send a follower that is catching up back to yet another snapshot. */
  get neededIndex(): number {
    const catchingUp = this.#context.nowMs() - this.#advancedAtMs < CATCHING_UP_MS;
    return this.#awaiting === "snapshot" || (catchingUp && this.answers) ? this.matchIndex : Infinity;
  }

  accepted({ index, round }: Accepted): void {
    this.#heard(round);
    while ((this.#inFlight.peek() ?? Infinity) <= index) this.#inFlight.shift();
    this.#advanceTo(index);
  }

  rejected({ attempt, hintIndex, hintTerm, round }: Rejected): void {
    this.#heard(round);
    if (attempt !== this.#attempt || this.#awaiting === "snapshot") return;
    const { log } = this.#context;
    const index = log.lastPossibleMatch({ index: hintIndex, term: hintTerm });
    this.matchIndex = Math.min(this.matchIndex, index);
    this.#rewindTo(index);
    if (index >= log.base.index) return;
    this.#awaiting = "snapshot";
    this.#context.request({ type: "snapshot", peer: this.#id, term: this.#leader.term });
  }

  loaded(entries: readonly Entry[]): void {
    if (this.#awaiting !== "load") return;
    this.#awaiting = undefined;
    if (entries[0]?.index === this.#nextIndex && this.#nextIndex > this.#context.log.base.index)
      this.#send(entries);
  }

  /** After a failure there is no index, and the next heartbeat's rejection starts another try. */
  snapshotEnded(installedIndex: number | undefined): void {
    if (this.#awaiting !== "snapshot") return;
    this.#awaiting = undefined;
    if (installedIndex !== undefined) this.#advanceTo(installedIndex);
    this.#rewindTo(this.#nextIndex - 1);
  }

  /** Sends what the follower lacks, as far as the window allows; failing that, what it should hear. */
  flush(urgency: Urgency, heartbeat: boolean): void {
    const { log, tuning } = this.#context;
    // A full batch gains nothing by waiting.
    const mayWait =
      urgency === "spare" &&
      this.#wantsEntries &&
      this.#nextIndex >= log.cachedIndex &&
      log.bytesAfter(this.#nextIndex - 1) < tuning.batchBytes;
    this.#isHoldingBack = mayWait && !this.#entryPace.allows(this.#context.nowMs());

    if (!this.#isHoldingBack) {
      while (this.#wantsEntries && this.#nextIndex >= log.cachedIndex)
        this.#send(log.slice(this.#nextIndex, log.lastIndex, tuning.batchBytes), urgency === "reading");
      if (this.#wantsEntries) this.#load();
    }
    // Appends are answered only after a sync, which neither reads nor the quorum check should wait for.
    if (heartbeat) this.#send([]);
    else this.#tellCommit();
  }

  get #wantsEntries(): boolean {
    const { log, tuning } = this.#context;
    const inLog = this.#nextIndex > log.base.index && this.#nextIndex <= log.lastIndex;
    return inLog && this.#awaiting === undefined && this.#inFlight.size < tuning.batchesInFlight;
  }

  #load(): void {
    this.#awaiting = "load";
    const range = { from: this.#nextIndex, to: this.#context.log.cachedIndex - 1 };
    this.#context.request({ type: "load", peer: this.#id, term: this.#leader.term, ...range });
  }

  #send(entries: readonly Entry[], isAwaited = false): void {
    const { log } = this.#context;
    const previous = log.positionAt(Math.max(this.#nextIndex - 1, log.base.index));
    // A follower takes no news of entries that it has not been sent.
    const committed = Math.min(log.commitIndex, previous.index + entries.length);
    const mayTell = (): boolean =>
      entries.length === 0 || isAwaited || this.#newsPace.allows(this.#context.nowMs());
    if (committed > this.#toldCommitIndex && mayTell()) {
      this.#toldCommitIndex = committed;
      this.#newsAtMs = Infinity;
    }
    this.#context.send(this.#id, {
      type: "append",
      previousIndex: previous.index,
      previousTerm: previous.term,
      entries,
      commitIndex: this.#toldCommitIndex,
      round: this.#leader.round,
      attempt: this.#attempt,
    });
    this.#nextIndex += entries.length;
    if (entries.length > 0) this.#inFlight.push(this.#nextIndex - 1);
  }

  #tellCommit(): void {
    const index = Math.min(this.#context.log.commitIndex, this.matchIndex);
    if (index <= this.#toldCommitIndex) {
      this.#newsAtMs = Infinity;
      return;
    }
    const nowMs = this.#context.nowMs();
    const earliestMs = Math.max(nowMs, this.#newsPace.nextAtMs);
    this.#newsAtMs = Math.min(this.#newsAtMs, earliestMs + this.#context.tuning.commitNewsMs);
    if (nowMs < this.#newsAtMs || !this.#newsPace.allows(nowMs)) return;
    this.#newsAtMs = Infinity;
    this.#toldCommitIndex = index;
    this.#context.send(this.#id, { type: "committed", index });
  }

  #heard(round: number): void {
    this.heardAtMs = this.#context.nowMs();
    if (round <= this.round) return;
    this.round = round;
    this.#confirmedAtMs = this.heardAtMs;
  }

  #advanceTo(index: number): void {
    if (index <= this.matchIndex) return;
    this.matchIndex = index;
    this.#nextIndex = Math.max(this.#nextIndex, index + 1);
    this.#advancedAtMs = this.#context.nowMs();
  }

  #rewindTo(index: number): void {
    this.#nextIndex = index + 1;
    this.#toldCommitIndex = Math.min(this.#toldCommitIndex, index);
    this.#inFlight = new Queue();
    this.#attempt++;
  }
}
