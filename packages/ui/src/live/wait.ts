import { systemClock } from "@drover/base";

/** Resolves after the delay, or as soon as the signal aborts. */
export function wait(delayMs: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    if (signal.aborted) return resolve();
    const end = (): void => {
      cancel();
      signal.removeEventListener("abort", end);
      resolve();
    };
    const cancel = systemClock.after(delayMs, end);
    signal.addEventListener("abort", end);
  });
}
