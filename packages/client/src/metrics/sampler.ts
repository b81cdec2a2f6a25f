// CPU use is a rate, and so takes two readings. None is made until somebody asks.
import { type Clock, sleep } from "@drover/base";

/** The kernel counts in hundredths of a second, so a shorter span gives only noise. */
const SHORTEST_SPAN_MS = 250;
/** Those who ask within this time of each other share a sample. */
const FRESH_MS = 1000;
const LONGEST_SPAN_MS = 300_000;
const NEVER_ABORTED = new AbortController().signal;

export interface Sample<T> {
  readonly before: T;
  readonly after: T;
}

/** For what is in use right now. */
export async function sampleNow<T>(
  clock: Clock,
  read: () => T | Promise<T>,
  signal: AbortSignal,
): Promise<Sample<T>> {
  const before = await read();
  await sleep(clock, SHORTEST_SPAN_MS, signal);
  return { before, after: await read() };
}

/** For those who ask again and again. Each sample begins where the last one ended, and so costs one reading. */
export class Sampler<T> {
  readonly #clock: Clock;
  readonly #read: () => T | Promise<T>;
  #last: { readonly sample: Sample<T>; readonly atMs: number } | undefined;
  #taking: Promise<Sample<T>> | undefined;

  constructor(clock: Clock, read: () => T | Promise<T>) {
    this.#clock = clock;
    this.#read = read;
  }

  sample(): Promise<Sample<T>> {
    return (this.#taking ??= this.#take().finally(() => (this.#taking = undefined)));
  }

  async #take(): Promise<Sample<T>> {
    const last = this.#last;
    const ageMs = this.#clock.monotonicMs() - (last?.atMs ?? -Infinity);
    if (last && ageMs < FRESH_MS) return last.sample;
    const sample =
      last && ageMs <= LONGEST_SPAN_MS
        ? { before: last.sample.after, after: await this.#read() }
        : await sampleNow(this.#clock, this.#read, NEVER_ABORTED);
    this.#last = { sample, atMs: this.#clock.monotonicMs() };
    return sample;
  }
}
