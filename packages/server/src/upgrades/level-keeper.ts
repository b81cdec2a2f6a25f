// A leader's duty: raises the feature level once every server supports a higher one. That closes the way back, so it
// waits until each has shown that its new build stays up.
import { DroverError, Notifier, sleep, toMillis, Turns } from "@drover/base";
import type { ServerHealth } from "@drover/raft";
import { notLeading } from "../leader-route.js";
import type { Commit, Term } from "../leadership/commit.js";
import { settingsOf } from "../membership/autopilot.js";
import { commonLevel, describeLaggards, highestLevel } from "./levels.js";

const LOOK_MS = 1000;

export class LevelKeeper {
  readonly #term: Term;
  /** An entry raises the level by bearing it, so `apply` cannot refuse one that a hold has overtaken. */
  readonly #turns = new Turns();

  constructor(term: Term) {
    this.#term = term;
  }

  hold(commit: Commit): Promise<{ index: number }> {
    return this.#inTurn(() => commit("level.hold", null));
  }

  finalize(commit: Commit): Promise<{ index: number }> {
    return this.#inTurn(async () => {
      const laggards = describeLaggards(this.#term, highestLevel(this.#term));
      if (laggards) throw new DroverError("conflict", `The upgrade is not finished. ${laggards}`);
      const unwell = (await this.#servers()).filter(({ healthy }) => !healthy);
      if (unwell.length > 0)
        throw new DroverError("conflict", `Not every server is healthy: ${namesOf(unwell)}.`, {
          hint: "One that fails on its new build could no longer go back. Bring it back first, or remove it.",
        });
      return commit("level.raise", null);
    });
  }

  async run(): Promise<never> {
    const { raft, state, clock, signal } = this.#term;
    const news = new Notifier();
    const isUnderWay = (): boolean => !state.isLevelHeld && highestLevel(this.#term) > state.level;
    const unwatch = raft.watch(() => news.notify());
    try {
      for (;;) {
        await news.until(isUnderWay, signal);
        for (let before: readonly ServerHealth[] = []; isUnderWay(); await sleep(clock, LOOK_MS, signal))
          before = await this.#inTurn(async () => (isUnderWay() ? this.#look(before) : []));
      }
    } finally {
      unwatch();
    }
  }

  async #look(before: readonly ServerHealth[]): Promise<readonly ServerHealth[]> {
    const { state, commit, log } = this.#term;
    const servers = await this.#servers();
    const leastMs = toMillis(settingsOf(this.#term).ServerStabilizationTime);
    const lost = before.filter(
      ({ healthy, member }) => !healthy && !servers.some((other) => other.member.id === member.id),
    );
    if (lost.length > 0) {
      // It may be the new build that failed it, and then the way back is what its operator needs.
      await commit("level.hold", null);
      log.warn(
        { servers: namesOf(lost) },
        "held the feature level, since a server failed during the upgrade",
      );
    } else if (
      commonLevel(this.#term) > state.level &&
      servers.every(({ healthy, stableMs }) => healthy && stableMs >= leastMs)
    ) {
      await commit("level.raise", null);
      log.info({ featureLevel: state.level }, "raised the cluster's feature level");
    }
    return servers;
  }

  async #servers(): Promise<readonly ServerHealth[]> {
    const { health } = await this.#term.raft.report();
    if (!health) throw notLeading();
    return health.servers;
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    return this.#turns.take("", this.#term.signal, work);
  }
}

function namesOf(servers: readonly ServerHealth[]): string {
  return servers.map(({ member }) => member.name).join(", ");
}
