/** Lets a burst through at once, and after it one per interval. */
export class Pace {
  readonly #intervalMs: number;
  readonly #burstMs: number;
  /** When the next may go. */
  nextAtMs = -Infinity;

  constructor({ intervalMs, burst }: { readonly intervalMs: number; readonly burst: number }) {
    this.#intervalMs = intervalMs;
    this.#burstMs = intervalMs * (burst - 1);
  }

  /** One that counts for several delays those after it. */
  allows(nowMs: number, count = 1): boolean {
    if (nowMs < this.nextAtMs) return false;
    this.nextAtMs = Math.max(this.nextAtMs, nowMs - this.#burstMs) + count * this.#intervalMs;
    return true;
  }
}
