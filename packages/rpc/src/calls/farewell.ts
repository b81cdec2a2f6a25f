// Lets a server stop and leave no caller in doubt. It starts no more calls, finishes those that change something, and
// then tells each caller that whatever is unanswered can be asked of another server.
import { type Clock, Notifier, sleep, waitAtMost } from "@drover/base";

/** Without a leader, waiting longer would not help. */
const PATIENCE_MS = 2000;
/** For the last words to leave this process. */
const LINGER_MS = 100;

export class Farewell {
  isBegun = false;
  readonly #clock: Clock;
  readonly #callers = new Set<() => void>();
  readonly #finished = new Notifier();
  #underWay = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** `tell` sends the last message of a caller's stream, which lasts until the signal aborts. */
  admit(tell: () => void, signal: AbortSignal): void {
    if (this.isBegun) return tell();
    this.#callers.add(tell);
    signal.addEventListener("abort", () => this.#callers.delete(tell), { once: true });
  }

  /** For a call that changes something. */
  async seeThrough<T>(call: Promise<T>): Promise<T> {
    this.#underWay++;
    try {
      return await call;
    } finally {
      if (--this.#underWay === 0) this.#finished.notify();
    }
  }

  async bid(signal: AbortSignal): Promise<void> {
    const clock = this.#clock;
    this.isBegun = true;
    const isIdle = (): boolean => this.#underWay === 0;
    await waitAtMost({ clock, signal, timeoutMs: PATIENCE_MS }, (inTime) =>
      this.#finished.until(isIdle, inTime),
    );
    // Their answers go out at the end of this turn.
    await sleep(clock, 1, signal);
    if (isIdle()) for (const tell of this.#callers) tell();
    await sleep(clock, LINGER_MS, signal);
  }
}
