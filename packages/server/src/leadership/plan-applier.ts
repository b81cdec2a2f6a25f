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
  #inFlight = 0;

  constructor(term: Term, broker: Broker, nodes = new Occupancy(term.state.tables)) {
    this.#term = term;
    this.#broker = broker;
    this.#nodes = nodes;
  }

  /** How many plans are on their way to the log. */
  get inFlight(): number {
    return this.#inFlight;
  }

  changed(changes: Changes): void {
    this.#nodes.changed(changes);
  }

  /** Does not wait for earlier plans to commit: it counts them as if they had. */
  async submit({ Plan: plan, Token }: PlanSubmission): Promise<{ Index: number }> {
    const lease = this.#broker.leaseOn(plan);
    if (lease?.token !== Token || this.#closed.has(lease))
      throw planRefusal("its evaluation's lease has ended");
    const { clock, meter, state } = this.#term;
    const startMs = clock.monotonicMs();
    const reason = misfit(plan, state.tables, this.#nodes);
    meter.sample("nomad.nomad.plan.evaluate").add(clock.monotonicMs() - startMs);
    if (reason !== undefined) {
      meter.counter("nomad.nomad.plan.node_rejected").add(1);
      throw planRefusal(reason);
    }

    this.#nodes.reserve(plan);
    this.#inFlight++;
    try {
      const committing = this.#term.commit("plan.apply", plan);
      this.#committing.set(lease, committing);
      return { Index: (await committing).index };
    } finally {
      this.#nodes.release(plan);
      this.#inFlight--;
      meter.sample("nomad.nomad.plan.submit").add(clock.monotonicMs() - startMs);
    }
  }

  /** Resolves once no plan under this lease can still take effect, even one whose answer was lost. */
  async close(lease: Lease): Promise<void> {
    this.#closed.add(lease);
    await this.#committing.get(lease)?.catch(() => {});
  }
}
