import type { Random } from "@drover/base";
import type { Tuning } from "../tuning.js";

/** When a server that does not lead next seeks election. */
export class ElectionTimer {
  dueAtMs = 0;
  readonly #tuning: Tuning;
  readonly #random: Random;
  #hurriedUntilMs = -Infinity;

  constructor(tuning: Tuning, random: Random) {
    this.#tuning = tuning;
    this.#random = random;
  }

  /** Allows a full timeout, as after hearing from a leader or casting a vote. */
  reset(nowMs: number): void {
    this.#hurriedUntilMs = -Infinity;
    this.dueAtMs = nowMs + this.#tuning.electionMs * (1 + 0.6 * this.#random.float());
  }

  /** There is surely no leader. Voters go in turn, so as not to split the vote. */
  hurry(nowMs: number, turn: number): void {
    this.#hurriedUntilMs = nowMs + this.#tuning.electionMs;
    this.dueAtMs = Math.min(this.dueAtMs, nowMs + turn * this.#tuning.staggerMs);
  }

  /** In a hurry a pre-vote is soon repeated: the others may just not have missed the leader yet. */
  preVoted(nowMs: number): void {
    if (nowMs >= this.#hurriedUntilMs) this.reset(nowMs);
    else this.dueAtMs = nowMs + this.#tuning.staggerMs * (2 + 2 * this.#random.float());
  }

  /** Leaves time for another server, which was just promised a vote, to come and collect it. */
  giveWay(nowMs: number): void {
    this.dueAtMs = Math.max(this.dueAtMs, nowMs + 4 * this.#tuning.staggerMs);
  }
}
