import { DroverError, messageOf, systemClock, withDeadline } from "@drover/base";
import type { CallOptions } from "@drover/sdk";

/** A status is wanted most when its node is in trouble, so it does not wait long for that node. */
const PATIENCE_MS = 5000;

/** What only a node can tell. `problem` says why it did not. */
export async function askForUsage<T>(
  ask: (options: CallOptions) => Promise<T>,
): Promise<{ usage?: T; problem?: string }> {
  const reason = (): Error => new DroverError("unavailable", "The node did not answer in time.");
  const deadline = {
    clock: systemClock,
    signal: new AbortController().signal,
    timeoutMs: PATIENCE_MS,
    reason,
  };
  try {
    return { usage: await withDeadline(deadline, (signal) => ask({ signal })) };
  } catch (error) {
    return { problem: `Couldn't retrieve stats: ${messageOf(error).split("\n")[0]}` };
  }
}
