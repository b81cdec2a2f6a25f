// Follows one thing in Consul by blocking queries, under the rules that its API sets for them.
import { Backoff, type Duration, DroverError, PeerRefusal, sleep, toMillis, type World } from "@drover/base";
import type { ConsulReply } from "./consul.js";

/** A thing that never stops changing is read no more often than this. */
const PACE_MS = 100;
/** For endpoints that cannot block. */
const POLL_MS = 15_000;
/** Beyond the wait, and the sixteenth that Consul adds to it. */
const SLACK_MS = 10_000;

/** What to add to a call so that it waits for a change. */
export interface Waiting {
  readonly query: { readonly index?: string; readonly wait?: string };
  readonly timeoutMs: number;
}

/** Yields each reply, changed or not, and each failure, and tries again for ever. */
export async function* followInConsul<T>(
  world: Pick<World, "clock" | "random">,
  wait: Duration,
  ask: (waiting: Waiting) => Promise<ConsulReply<T>>,
  signal: AbortSignal,
): AsyncIterable<ConsulReply<T> | DroverError> {
  const { clock } = world;
  const backoff = new Backoff(world, { firstMs: 250, maxMs: 15_000 });
  const waitMs = Math.ceil(toMillis(wait));
  for (let index = 0; ;) {
    const startMs = clock.monotonicMs();
    const waiting =
      index === 0
        ? { query: {}, timeoutMs: SLACK_MS }
        : { query: { index: String(index), wait: `${waitMs}ms` }, timeoutMs: (waitMs * 17) / 16 + SLACK_MS };
    const reply = await ask(waiting).catch((error: unknown) => {
      signal.throwIfAborted();
      if (error instanceof DroverError) return error;
      throw error;
    });
    yield reply;
    if (reply instanceof DroverError) {
      // A Consul that comes back may have been restored, and would hold the old index until the wait is over.
      index = 0;
      await sleep(clock, reply instanceof PeerRefusal ? reply.retryAfterMs : 0, signal);
      await backoff.wait(signal);
    } else {
      backoff.reset();
      index = reply.index < index ? 0 : reply.index;
      const paceMs = reply.index === 0 ? POLL_MS : PACE_MS;
      await sleep(clock, Math.max(startMs + paceMs - clock.monotonicMs(), 0), signal);
    }
  }
}
