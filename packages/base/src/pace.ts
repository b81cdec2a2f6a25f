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

  allows(nowMs: number): boolean {
    if (nowMs < this.nextAtMs) return false;
    this.nextAtMs = Math.max(this.nextAtMs, nowMs - this.#burstMs) + this.#intervalMs;
    return true;
  }
}
