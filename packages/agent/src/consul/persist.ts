import { Backoff, explain, PeerRefusal, sleep, type World } from "@drover/base";

/** Does `step` for ever: after the pause in ms that it asks for, or sooner if it fails. Each new problem is logged once. */
export async function persist(
  world: World,
  what: string,
  step: () => Promise<number>,
  signal: AbortSignal,
): Promise<never> {
  const backoff = new Backoff(world, { firstMs: 1000, maxMs: 30_000 });
  for (let known = ""; ;) {
    try {
      const pauseMs = await step();
      known = "";
      backoff.reset();
      await sleep(world.clock, pauseMs, signal);
    } catch (error) {
      signal.throwIfAborted();
      const problem = explain(error);
      if (problem !== known) world.log.warn({ problem }, `cannot ${what}; retrying`);
      known = problem;
      if (error instanceof PeerRefusal) await sleep(world.clock, error.retryAfterMs, signal);
      await backoff.wait(signal);
    }
  }
}
