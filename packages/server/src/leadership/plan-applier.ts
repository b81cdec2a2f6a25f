// The one gate between schedulers and the log. It keeps its own account of every node's room.
import { type Changes, planRefusal } from "@drover/fsm";
import type { PlanSubmission } from "@drover/rpc";
import { misfit, Occupancy } from "@drover/scheduler";
import type { Broker, Lease } from "./broker.js";
import type { Term } from "./commit.js";

export class PlanApplier {
  readonly #term: Term;
  readonly #broker: Broker;
  readonly #nodes: Occupancy;
  readonly #committing = new WeakMap<Lease, Promise<unknown>>();
  readonly #closed = new WeakSet<Lease>();

  constructor(term: Term, broker: Broker) {
    this.#term = term;
    this.#broker = broker;
    this.#nodes = new Occupancy(term.state.tables);
  }

  changed(changes: Changes): void {
    this.#nodes.changed(changes);
  }

  /** Does not wait for earlier plans to commit: it counts them as if they had. */
  async submit({ Plan: plan, Token }: PlanSubmission): Promise<{ Index: number }> {
    const lease = this.#broker.leaseOn(plan);
    if (lease?.token !== Token || this.#closed.has(lease))
      throw planRefusal("its evaluation's lease has ended");
    const reason = misfit(plan, this.#term.state.tables, this.#nodes);
    if (reason !== undefined) throw planRefusal(reason);

    this.#nodes.reserve(plan);
    try {
      const committing = this.#term.commit("plan.apply", plan);
      this.#committing.set(lease, committing);
      return { Index: (await committing).index };
    } finally {
      this.#nodes.release(plan);
    }
  }

  /** Resolves once no plan under this lease can still take effect, even one whose answer was lost. */
  async close(lease: Lease): Promise<void> {
    this.#closed.add(lease);
    await this.#committing.get(lease)?.catch(() => {});
  }
}
