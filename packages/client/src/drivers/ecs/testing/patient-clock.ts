import { breathe, type Cancel, systemClock } from "@drover/base";
import { SimulatedClock } from "@drover/base/testing";
import { REQUEST_TIMEOUT_MS } from "../../../aws/http.js";

const STEP_MS = 250;

/** Simulated time that stands still while a real request is under way. It knows one by the timer of its deadline. */
export class PatientClock extends SimulatedClock {
  #requests = 0;

  override after(delayMs: number, callback: () => void): Cancel {
    const cancel = super.after(delayMs, callback);
    if (delayMs !== REQUEST_TIMEOUT_MS) return cancel;
    this.#requests++;
    return () => {
      this.#requests--;
      cancel();
    };
  }

  /** Passes time until `holds`, for at most `limitMs`, and tells whether it came to hold. */
  async passUntil(holds: () => boolean, limitMs: number): Promise<boolean> {
    const endMs = this.monotonicMs() + limitMs;
    const isBusy = (): boolean => this.#requests > 0;
    for (;;) {
      do await breathe(systemClock);
      while (isBusy() && !holds());
      if (holds() || this.monotonicMs() >= endMs) return holds();
      await this.advanceUntil(() => isBusy() || holds(), Math.min(STEP_MS, endMs - this.monotonicMs()));
    }
  }

  async pass(byMs: number): Promise<void> {
    await this.passUntil(() => false, byMs);
  }

  override async run<T>(work: Promise<T>, limitMs = 600_000): Promise<T> {
    let isSettled = false;
    const mark = (): void => void (isSettled = true);
    work.then(mark, mark);
    if (await this.passUntil(() => isSettled, limitMs)) return work;
    throw new Error(`Still waiting after ${limitMs} simulated ms.`);
  }
}
