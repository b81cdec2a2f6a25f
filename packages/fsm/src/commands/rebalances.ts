// The record of a rebalance, and its marks on allocations. What moves when is for the leader's rebalancer to decide.
import {
  type Allocation,
  isTerminal,
  jobKey,
  MOST_LISTED_BY_REBALANCE,
  type Rebalance,
  type RebalanceMove,
  type SparedGroup,
  takesPlacements,
} from "@drover/model";
import { currentJob } from "../jobs.js";
import { ONLY_ROW } from "../tables/tables.js";
import { displace } from "./allocations.js";
import type { Transaction } from "./command.js";
import { evaluateEach } from "./evaluations.js";

interface OfRun {
  /** The run that it was decided for. */
  readonly CreateIndex: number;
}

interface Moving extends OfRun {
  /** Of one job. */
  readonly Moves: readonly { readonly AllocID: string; readonly NodeID: string }[];
}

export const rebalanceCommands = {
  /** One that is under way goes on. Gives the run's `CreateIndex`. */
  "rebalance.start"(tx: Transaction, _body: null): OfRun {
    const latest = tx.rebalance.get(ONLY_ROW);
    if (latest?.Status === "running") return { CreateIndex: latest.CreateIndex };
    const stamps = { CreateIndex: tx.index, ModifyIndex: tx.index, CreateTime: tx.now, ModifyTime: tx.now };
    tx.rebalance.put({ Status: "running", Moved: 0, Moves: [], Spared: [], ...stamps });
    return { CreateIndex: tx.index };
  },

  /** Passes over what has been overtaken: by the allocation's end, a new version of its job, or a change to the node. */
  "rebalance.move"(tx: Transaction, { CreateIndex, Moves }: Moving): null {
    const run = running(tx, CreateIndex);
    if (!run) return null;
    const made: RebalanceMove[] = [];
    const [first] = Moves.flatMap(({ AllocID }) => tx.allocations.get(AllocID) ?? []);
    // A drain that has just begun may be counting on the same allowance.
    const isDrained = (one: Allocation): boolean =>
      !isTerminal(one) && tx.nodes.get(one.NodeID)?.Drain === true;
    if (!first || tx.allocations.by("job", jobKey(first)).some(isDrained)) return null;
    for (const { AllocID, NodeID } of Moves) {
      const [allocation, node] = [tx.allocations.get(AllocID), tx.nodes.get(NodeID)];
      if (!allocation || isTerminal(allocation) || allocation.DesiredTransition.Migrate) continue;
      if (!node || !takesPlacements(node) || currentJob(tx, allocation)?.Version !== allocation.JobVersion)
        continue;
      displace(tx, allocation, { MoveTo: NodeID });
      const { Namespace, JobID, Name, NodeName: From } = allocation;
      made.push({ Namespace, JobID, AllocID, Name, From, To: node.Name });
    }
    evaluateEach(tx, made, "rebalance");
    const listed = [...run.Moves, ...made].slice(-MOST_LISTED_BY_REBALANCE);
    update(tx, run, { Moved: run.Moved + made.length, Moves: listed });
    return null;
  },

  "rebalance.complete"(tx: Transaction, body: OfRun & { readonly Spared: readonly SparedGroup[] }): null {
    const run = running(tx, body.CreateIndex);
    if (run) update(tx, run, { Status: "complete", Spared: body.Spared });
    return null;
  },

  /** What has been marked still moves. */
  "rebalance.cancel"(tx: Transaction, _body: null): { readonly Canceled: boolean } {
    const run = tx.rebalance.get(ONLY_ROW);
    if (run?.Status === "running") update(tx, run, { Status: "canceled" });
    return { Canceled: run?.Status === "running" };
  },
};

function running(tx: Transaction, createIndex: number): Rebalance | undefined {
  const run = tx.rebalance.get(ONLY_ROW);
  return run?.Status === "running" && run.CreateIndex === createIndex ? run : undefined;
}

function update(tx: Transaction, run: Rebalance, changes: Partial<Rebalance>): void {
  tx.rebalance.put({ ...run, ...changes, ModifyIndex: tx.index, ModifyTime: tx.now });
}
