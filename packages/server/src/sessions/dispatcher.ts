// Gives sessions their turns to tell their nodes of changes. A message costs far more than an allocation in it, and each
// brings a report back. So past a burst they wait in line, and what piles up for a node meanwhile goes in one.
import { abortable, type Cancel, type Clock, Pace } from "@drover/base";

const MESSAGES = { intervalMs: 2, burst: 1024 };
/** Those that are due go in rounds, and so share the writes to their sockets. */
const ROUND_MS = 50;
/** A server whose rounds come late is busy, and does not make up for it. */
const MOST_PER_ROUND = ROUND_MS / MESSAGES.intervalMs;

export class Dispatcher {
  readonly #clock: Clock;
  readonly #pace = new Pace(MESSAGES);
  /** In order of arrival. */
  readonly #line = new Set<() => void>();
  #cancelRound: Cancel | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  async turn(signal: AbortSignal): Promise<void> {
    if (this.#line.size === 0 && this.#pace.allows(this.#clock.monotonicMs())) return;
    await abortable<void>(signal, (resolve) => {
      this.#line.add(resolve);
      this.#cancelRound ??= this.#clock.after(ROUND_MS, () => this.#round());
      return () => this.#leave(resolve);
    });
  }

  #round(): void {
    this.#cancelRound = this.#clock.after(ROUND_MS, () => this.#round());
    const nowMs = this.#clock.monotonicMs();
    let left = MOST_PER_ROUND;
    for (const resolve of this.#line) {
      if (left-- === 0 || !this.#pace.allows(nowMs)) return;
      this.#leave(resolve);
      resolve();
    }
  }

  #leave(waiter: () => void): void {
    if (!this.#line.delete(waiter) || this.#line.size > 0) return;
    this.#cancelRound?.();
    this.#cancelRound = undefined;
  }
}
