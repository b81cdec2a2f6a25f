import { unlessAborted } from "./clock.js";

/** Runs one piece of work at a time for each key, in the order in which they came. */
export class Turns {
  readonly #last = new Map<string, Promise<unknown>>();

  /** Aborting the signal gives up the wait. Work that has begun is waited for. */
  async take<T>(key: string, signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    const earlier = this.#last.get(key) ?? Promise.resolve();
    const own = unlessAborted(earlier, signal).then(work);
    const both = Promise.allSettled([earlier, own]).then(() => {
      if (this.#last.get(key) === both) this.#last.delete(key);
    });
    this.#last.set(key, both);
    return own;
  }
}
