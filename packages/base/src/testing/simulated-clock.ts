import type { Cancel, Clock } from "../clock.js";
import { Heap } from "../heap.js";
import { systemClock } from "../system/clock.js";
import { after, millis, type UnixNanos, unixNanos } from "../time.js";

interface Timer {
  readonly dueMs: number;
  readonly order: number;
  callback: (() => void) | undefined;
}

const START = unixNanos(Date.UTC(2030, 0, 1) * 1e6);

/** Time that passes only when told to. Timers fire in order, each after the last one's promises settle. */
export class SimulatedClock implements Clock {
  readonly #timers = new Heap<Timer>((a, b) => a.dueMs - b.dueMs || a.order - b.order);
  #elapsedMs = 0;
  #created = 0;
  #pending = 0;

  /** Timers that have neither fired nor been cancelled. */
  get pendingTimers(): number {
    return this.#pending;
  }

  now(): UnixNanos {
    return after(START, millis(this.#elapsedMs));
  }

  monotonicMs(): number {
    return this.#elapsedMs;
  }

  after(delayMs: number, callback: () => void): Cancel {
    const timer: Timer = { dueMs: this.#elapsedMs + Math.max(0, delayMs), order: this.#created++, callback };
    this.#timers.push(timer);
    this.#pending++;
    return () => this.#retire(timer);
  }

  soon(callback: () => void): Cancel {
    return this.after(0, callback);
  }

  async advance(byMs: number): Promise<void> {
    await this.advanceUntil(() => false, byMs);
  }

  /** Passes time until `holds`, for at most `limitMs`, and tells whether it came to hold. */
  async advanceUntil(holds: () => boolean, limitMs: number): Promise<boolean> {
    const endMs = this.#elapsedMs + limitMs;
    await promisesSettled();
    while (!holds()) {
      const timer = this.#timers.peek();
      if (timer === undefined || timer.dueMs > endMs) {
        this.#elapsedMs = endMs;
        return false;
      }
      this.#timers.pop();
      const { callback } = timer;
      if (callback === undefined) continue;
      this.#retire(timer);
      this.#elapsedMs = timer.dueMs;
      callback();
      await promisesSettled();
    }
    return true;
  }

  /** Passes time until `work` settles, and gives its outcome. */
  async run<T>(work: Promise<T>, limitMs = 60_000): Promise<T> {
    let settled = false;
    const mark = (): void => void (settled = true);
    work.then(mark, mark);
    if (await this.advanceUntil(() => settled, limitMs)) return work;
    throw new Error(`Still waiting after ${limitMs} simulated ms.`);
  }

  #retire(timer: Timer): void {
    if (timer.callback !== undefined) this.#pending--;
    timer.callback = undefined;
  }
}

function promisesSettled(): Promise<void> {
  return new Promise((resolve) => void systemClock.soon(resolve));
}
