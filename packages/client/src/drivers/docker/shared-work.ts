import { unlessAborted } from "@drover/base";

interface Attempt<T> {
  readonly controller: AbortController;
  readonly outcome: Promise<T>;
  waiting: number;
}

/** Work that is done once for all who want it at the same time, and only for as long as somebody does. */
export class SharedWork<T> {
  readonly #attempts = new Map<string, Attempt<T>>();

  async join(key: string, signal: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    signal.throwIfAborted();
    let attempt = this.#attempts.get(key);
    if (!attempt) {
      const controller = new AbortController();
      attempt = { controller, outcome: work(controller.signal), waiting: 0 };
      this.#attempts.set(key, attempt);
    }
    attempt.waiting++;
    try {
      return await unlessAborted(attempt.outcome, signal);
    } finally {
      if (--attempt.waiting === 0) {
        this.#attempts.delete(key);
        attempt.controller.abort();
      }
    }
  }
}
