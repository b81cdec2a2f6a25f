import { type Clock, sleep } from "./clock.js";
import type { Random } from "./random.js";

/** Pauses between tries: doubling up to a ceiling, with jitter so that peers do not retry in step. */
export class Backoff {
  readonly #world: { clock: Clock; random: Random };
  readonly #limits: { firstMs: number; maxMs: number };
  #nextMs: number;

  constructor(world: { clock: Clock; random: Random }, limits: { firstMs: number; maxMs: number }) {
    this.#world = world;
    this.#limits = limits;
    this.#nextMs = limits.firstMs;
  }

  wait(signal: AbortSignal): Promise<void> {
    const delayMs = this.#nextMs * (0.5 + this.#world.random.float() / 2);
    this.#nextMs = Math.min(this.#nextMs * 2, this.#limits.maxMs);
    return sleep(this.#world.clock, delayMs, signal);
  }

  reset(): void {
    this.#nextMs = this.#limits.firstMs;
  }
}
