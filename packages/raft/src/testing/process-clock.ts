import type { Cancel, Clock, UnixNanos } from "@drover/base";

/** One simulated process's view of a shared clock. Once it is killed, none of its timers fires. */
export class ProcessClock implements Clock {
  readonly #clock: Clock;
  #alive = true;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  kill(): void {
    this.#alive = false;
  }

  now(): UnixNanos {
    return this.#clock.now();
  }

  monotonicMs(): number {
    return this.#clock.monotonicMs();
  }

  after(delayMs: number, callback: () => void): Cancel {
    return this.#clock.after(delayMs, this.#whileAlive(callback));
  }

  soon(callback: () => void): Cancel {
    return this.#clock.soon(this.#whileAlive(callback));
  }

  #whileAlive(callback: () => void): () => void {
    return () => {
      if (this.#alive) callback();
    };
  }
}
