import { type Clock, sleep } from "@drover/base";

const GATHERING_MS = 50;

/** Holds work back for a moment, and lets all that has gathered go in one turn of the event loop. */
export class Convoy {
  readonly #clock: Clock;
  readonly #signal: AbortSignal;
  #departure: Promise<void> | undefined;

  constructor(clock: Clock, signal: AbortSignal) {
    this.#clock = clock;
    this.#signal = signal;
  }

  join(): Promise<void> {
    this.#departure ??= sleep(this.#clock, GATHERING_MS, this.#signal).finally(
      () => (this.#departure = undefined),
    );
    return this.#departure;
  }
}
