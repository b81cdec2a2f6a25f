/** Notices work that waits without advancing. */
export class StallWatch {
  #done = 0;
  #waitingSinceMs = Infinity;

  /** How long `done` has stood still while short of `wanted`. */
  observe(nowMs: number, done: number, wanted: number): number {
    if (done >= wanted) this.#waitingSinceMs = Infinity;
    else if (done !== this.#done || this.#waitingSinceMs === Infinity) this.#waitingSinceMs = nowMs;
    this.#done = done;
    return Math.max(0, nowMs - this.#waitingSinceMs);
  }
}
