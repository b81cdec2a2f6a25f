// Keeps one answer current: it asks again when told of a change, but never so often that the asking is a burden.
import { hasCode, systemClock } from "@drover/base";
import { wait } from "./wait.js";

const LEAST_REST_MS = 200;
/** After an answer, it rests this many times as long as the answer took. */
const REST_FACTOR = 9;
const MOST_REST_MS = 30_000;
const RETRY_MS = 2000;

export interface Outcome<T> {
  /** Undefined until the first answer. An outage keeps the last. */
  readonly value?: T | undefined;
  readonly error?: unknown;
}

export interface Refreshing<T> {
  readonly load: () => Promise<T>;
  readonly show: (outcome: Outcome<T>) => void;
  /** The longest that it goes without asking. */
  readonly everyMs: number;
  /** The answer so far, to keep if it begins in an outage. */
  readonly known?: T | undefined;
}

/** Gives the function that tells it of a change. */
export function refresh<T>({ load, show, everyMs, known }: Refreshing<T>, signal: AbortSignal): () => void {
  let changed = new AbortController();
  signal.addEventListener("abort", () => changed.abort());

  async function run(): Promise<void> {
    for (let outcome: Outcome<T> = { value: known }; !signal.aborted;) {
      changed = new AbortController();
      const startMs = systemClock.monotonicMs();
      try {
        outcome = { value: await load() };
      } catch (error) {
        outcome = { value: isOutage(error) ? outcome.value : undefined, error };
      }
      if (signal.aborted) return;
      show(outcome);
      const tookMs = systemClock.monotonicMs() - startMs;
      const restMs = Math.min(
        MOST_REST_MS,
        Math.max(LEAST_REST_MS, outcome.error ? 0 : REST_FACTOR * tookMs),
      );
      await wait(restMs, signal);
      await wait((isOutage(outcome.error) ? RETRY_MS : everyMs) - restMs, changed.signal);
    }
  }

  void run();
  return () => changed.abort();
}

/** A proxy tells of an agent that is away by an error of its own, which passes for "internal". */
function isOutage(error: unknown): boolean {
  return hasCode(error, "unavailable", "outcome-unknown", "internal");
}
