import { setTimeout as sleep } from "node:timers/promises";

const PATIENCE_MS = 60_000;

/** Asks until `probe` gives something truthy. A throw counts as "not yet". */
export async function waitFor(what, signal, probe) {
  const deadline = AbortSignal.timeout(PATIENCE_MS);
  const either = AbortSignal.any([signal, deadline]);
  while (!deadline.aborted) {
    signal.throwIfAborted();
    const value = await probe(either).catch(() => undefined);
    if (value) return value;
    await sleep(50);
  }
  throw new Error(`Gave up waiting for ${what}.`);
}
