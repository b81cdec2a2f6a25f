// Gives sessions their turns to tell their nodes of changes. A message costs far more than an allocation in it, and each
// brings a report back. So past a burst they wait in line, and what piles up for a node meanwhile goes in one. It also
// leaves time for heartbeats when thousands of nodes come for their full lists at once.
import { abortable, type Cancel, type Clock, Pace } from "@drover/base";

const MESSAGES = { intervalMs: 2, burst: 1024 };
/** So many cost as much as a message. */
const ALLOCATIONS_PER_MESSAGE = 16;
/** Those that are due go in rounds, and so share the writes to their sockets. */
const ROUND_MS = 50;
/** A server whose rounds come late is busy, and does not make up for it. */
const MOST_PER_ROUND = ROUND_MS / MESSAGES.intervalMs;

interface Sender {
  /** How many allocations it would send now. */
  readonly size: number;
}

export class Dispatcher {
  readonly #clock: Clock;
  readonly #pace = new Pace(MESSAGES);
  /** In order of arrival. */
  readonly #line = new Map<Sender, () => void>();
  #cancelRound: Cancel | undefined;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  async turn(sender: Sender, signal: AbortSignal): Promise<void> {
    if (this.#line.size === 0 && this.#pace.allows(this.#clock.monotonicMs(), costOf(sender))) return;
    await abortable<void>(signal, (resolve) => {
      this.#line.set(sender, resolve);
      this.#cancelRound ??= this.#clock.after(ROUND_MS, () => this.#round());
      return () => this.#leave(sender);
    });
  }

  #round(): void {
    this.#cancelRound = this.#clock.after(ROUND_MS, () => this.#round());
    const nowMs = this.#clock.monotonicMs();
    let left = MOST_PER_ROUND;
    for (const [sender, resolve] of this.#line) {
      const cost = costOf(sender);
      if (left <= 0 || !this.#pace.allows(nowMs, cost)) return;
      left -= cost;
      this.#leave(sender);
      resolve();
    }
  }

  #leave(sender: Sender): void {
    if (!this.#line.delete(sender) || this.#line.size > 0) return;
    this.#cancelRound?.();
    this.#cancelRound = undefined;
  }
}

function costOf({ size }: Sender): number {
  return 1 + Math.floor(size / ALLOCATIONS_PER_MESSAGE);
}
