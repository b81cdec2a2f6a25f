// A leader's duty: raises the feature level once every server supports a higher one. That closes the way back, so it
// waits until each has shown that its new build stays up.
import { Notifier, sleep, toMillis } from "@drover/base";
import type { Term } from "../leadership/commit.js";
import { settingsOf } from "../membership/autopilot.js";
import { commonLevel } from "./levels.js";

const LOOK_MS = 1000;

export async function raiseLevel(term: Term): Promise<never> {
  const { raft, state, clock, log, signal } = term;
  const news = new Notifier();
  const isDue = (): boolean => !state.isLevelHeld && commonLevel(term) > state.level;
  const unwatch = raft.watch(() => news.notify());
  try {
    for (;;) {
      await news.until(isDue, signal);
      await sleep(clock, LOOK_MS, signal);
      const { servers = [] } = (await raft.report()).health ?? {};
      const leastMs = toMillis(settingsOf(term).ServerStabilizationTime);
      if (!isDue() || !servers.every(({ healthy, stableMs }) => healthy && stableMs >= leastMs)) continue;
      await term.commit("level.raise", null);
      log.info({ featureLevel: state.level }, "raised the cluster's feature level");
    }
  } finally {
    unwatch();
  }
}
