// A write that went to the authoritative region is answered once its copy is back, so that its caller finds it here.
import { childOf, sleep } from "@drover/base";
import type { ServerContext } from "../context.js";

/** All of this is waited by a write that changed nothing. */
const PATIENCE_MS = 1000;

export async function withEcho<T>(
  { state, clock }: ServerContext,
  wanted: AbortSignal,
  write: () => Promise<T>,
): Promise<T> {
  const { controller: waiting, release } = childOf(wanted);
  state.follow({ changed: (_, { type }) => type === "replica.copy" && waiting.abort() }, waiting.signal);
  try {
    const answer = await write();
    await sleep(clock, PATIENCE_MS, waiting.signal).catch(() => {});
    return answer;
  } finally {
    waiting.abort();
    release();
  }
}
