// This server's own requests for a read index. They outlast a change of leader, but not their deadline.
import { Queue, type Random, randomBelow } from "@drover/base";
import type { Tuning } from "../tuning.js";

/** Given the index to wait for, or nothing if no leader confirmed in time. */
export type ReadAnswer = (index: number | undefined) => void;

export class Reads {
  readonly #tuning: Tuning;
  readonly #waiting = new Queue<{ id: number; untilMs: number; answer: ReadAnswer }>();
  #lastId: number;
  #askAtMs = 0;

  constructor(tuning: Tuning, random: Random) {
    this.#tuning = tuning;
    // Otherwise a late answer to this server's previous run could pass for one to this run.
    this.#lastId = randomBelow(random, 2 ** 48);
  }

  get deadlineMs(): number {
    const oldest = this.#waiting.peek();
    return oldest ? Math.min(oldest.untilMs, this.#askAtMs) : Infinity;
  }

  add(nowMs: number, answer: ReadAnswer): void {
    this.#waiting.push({ id: ++this.#lastId, untilMs: nowMs + 3 * this.#tuning.electionMs, answer });
    this.askAgain();
  }

  askAgain(): void {
    this.#askAtMs = 0;
  }

  /** Fails the reads that are overdue, and gives the id to ask the leader about, if it is time to ask. */
  takeQuestion(nowMs: number): number | undefined {
    while ((this.#waiting.peek()?.untilMs ?? Infinity) <= nowMs) this.#waiting.shift()?.answer(undefined);
    if (this.#waiting.size === 0 || nowMs < this.#askAtMs) return undefined;
    this.#askAtMs = nowMs + this.#tuning.heartbeatMs;
    return this.#lastId;
  }

  /** An answer serves every read that began before its question was asked. */
  answer(id: number, index: number): void {
    if (id > this.#lastId) return;
    while ((this.#waiting.peek()?.id ?? Infinity) <= id) this.#waiting.shift()?.answer(index);
  }
}
