import { useEffect } from "preact/hooks";

/** Runs `work` for as long as the component is shown, and afresh when one of `inputs` changes. */
export function useWork(
  work: (signal: AbortSignal) => Promise<void> | void,
  inputs: readonly unknown[],
): void {
  useEffect(() => {
    const controller = new AbortController();
    Promise.resolve(work(controller.signal)).catch((error: unknown) => {
      if (!controller.signal.aborted) reportError(error);
    });
    return () => controller.abort();
  }, inputs);
}
