import { present } from "@drover/base";
import { ONLY_ROW } from "@drover/fsm";
import { jobKey, type RebalanceOutcome, type SparedGroup } from "@drover/model";
import { balancedJobs, reviewBalance } from "../rebalance/review.js";
import type { Rehearsal } from "./rehearsal.js";

/** What a rebalance that began now would move, if every allocation that is starting became healthy. */
export function* rehearseRebalance(rehearsal: Rehearsal): Generator<void, RebalanceOutcome> {
  const { tables, config } = rehearsal;
  const jobs = balancedJobs(tables);
  rehearsal.run("rebalance.cancel", null);
  const { CreateIndex } = rehearsal.run("rebalance.start", null);
  for (const job of jobs)
    rehearsal.hearFrom(
      tables.allocations.by("job", jobKey(job)).filter(({ DeploymentID }) => DeploymentID === ""),
    );
  yield* rehearsal.settle();

  for (;;) {
    const Spared: SparedGroup[] = [];
    let hasMoved = false;
    for (const job of jobs)
      for (;;) {
        const { moves, spared } = yield* reviewBalance(job, {
          tables,
          config,
          nodes: rehearsal.nodes,
          since: CreateIndex,
          isUnpaced: true,
        });
        Spared.push(...spared);
        yield;
        if (moves.length === 0) break;
        hasMoved = true;
        rehearsal.run("rebalance.move", { CreateIndex, Moves: moves });
        yield* rehearsal.settle();
      }
    const { Moved, Moves } = present(tables.rebalance.get(ONLY_ROW), "a rebalance has begun");
    if (!hasMoved) return { Moved, Moves, Spared };
  }
}
