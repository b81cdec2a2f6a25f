import { setTimeout as sleep } from "node:timers/promises";

/** Asks until `probe` gives something truthy, and returns that. A throw counts as "not yet". */
export async function until(what, probe, timeoutMs = 30_000) {
  const deadline = Date.now() + timeoutMs;
  let cause;
  do {
    try {
      const value = await probe();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    await sleep(25);
  } while (Date.now() < deadline);
  throw new Error(`Timed out waiting for ${what}${cause ? `: ${cause.message}` : "."}`, { cause });
}

export function isAlive(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
