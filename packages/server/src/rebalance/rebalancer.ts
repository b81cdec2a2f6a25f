// Carries out a rebalance. It goes through the jobs again and again, since one's move can make room for another's,
// and is done when a whole pass finds nothing to move. So a second run would find nothing either.
import { breathe, Notifier, politely } from "@drover/base";
import { type Changes, ONLY_ROW } from "@drover/fsm";
import { jobKey, type JobRef, MOST_LISTED_BY_REBALANCE, type SparedGroup } from "@drover/model";
import { balancedJobs, type NodeIndex, reviewBalance } from "@drover/scheduler";
import type { Term } from "../leadership/commit.js";
import { schedulerConfigOf } from "../scheduler-config/in-force.js";

export class Rebalancer {
  readonly #term: Term;
  readonly #nodes: NodeIndex;
  readonly #stirrings = new Notifier();
  /** By key: the jobs of this pass that are not finished, and those of them that are to be looked at. */
  readonly #unfinished = new Map<string, JobRef>();
  readonly #stirred = new Set<string>();

  constructor(term: Term, nodes: NodeIndex) {
    this.#term = term;
    this.#nodes = nodes;
  }

  changed({ rebalance, jobs, allocations, evaluations }: Changes): void {
    if (this.#unfinished.size === 0 && rebalance.length === 0) return;
    for (const { before, after } of [...jobs, ...allocations, ...evaluations]) {
      const row = after ?? before;
      if (row && this.#unfinished.has(jobKey(row))) this.#stirred.add(jobKey(row));
    }
    this.#stirrings.notify();
  }

  async run(signal: AbortSignal): Promise<void> {
    for (;;) {
      await this.#stirrings.until(() => this.#current !== undefined, signal);
      const CreateIndex = this.#current ?? 0;
      const spared = await this.#pass(CreateIndex, signal).finally(() => this.#unfinished.clear());
      const Spared = spared?.slice(0, MOST_LISTED_BY_REBALANCE);
      if (Spared) await this.#term.commit("rebalance.complete", { CreateIndex, Spared });
    }
  }

  /** The `CreateIndex` of the run that is under way. */
  get #current(): number | undefined {
    const run = this.#term.state.tables.rebalance.get(ONLY_ROW);
    return run?.Status === "running" ? run.CreateIndex : undefined;
  }

  /** Gives what was spared, unless it moved anything or the run has ended. */
  async #pass(since: number, signal: AbortSignal): Promise<SparedGroup[] | undefined> {
    const { state, clock } = this.#term;
    const { tables } = state;
    this.#stirred.clear();
    for (const job of balancedJobs(tables)) {
      this.#unfinished.set(jobKey(job), job);
      this.#stirred.add(jobKey(job));
    }
    const spared: SparedGroup[] = [];
    let hasMoved = false;
    while (this.#unfinished.size > 0) {
      await breathe(clock);
      await this.#stirrings.until(() => this.#stirred.size > 0 || this.#current !== since, signal);
      signal.throwIfAborted();
      if (this.#current !== since) return undefined;
      const [key = ""] = this.#stirred;
      this.#stirred.delete(key);
      const job = this.#unfinished.get(key);
      if (!job) continue;

      const ground = { tables, nodes: this.#nodes, config: schedulerConfigOf(this.#term), since };
      const review = await politely(clock, reviewBalance(job, ground), signal);
      if (review.moves.length > 0) {
        hasMoved = true;
        await this.#term.commit("rebalance.move", { CreateIndex: since, Moves: review.moves });
        // Until they are placed, the next job would count on the same room.
        await this.#stirrings.until(() => !this.#awaitsScheduler(key) || this.#current !== since, signal);
        this.#stirred.add(key);
      } else if (!review.isUnfinished) {
        this.#unfinished.delete(key);
        spared.push(...review.spared);
      }
    }
    return hasMoved ? undefined : spared;
  }

  #awaitsScheduler(key: string): boolean {
    const { evaluations } = this.#term.state.tables;
    return !evaluations.every("openForJob", key, ({ TriggeredBy }) => TriggeredBy !== "rebalance");
  }
}
