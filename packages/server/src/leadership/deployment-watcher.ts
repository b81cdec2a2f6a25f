// Carries out what steering decides, whenever a deployment changes or its deadline comes.
import { between, type Cancel, hasCode, Notifier, toMillis, type UnixNanos } from "@drover/base";
import type { Changes } from "@drover/fsm";
import { type Deployment, isActive } from "@drover/model";
import { hasGained, onlyAwaitsHealth, steer } from "@drover/scheduler";
import type { Term } from "./commit.js";

const MOST_RESCHEDULES_PER_ENTRY = 1000;

export class DeploymentWatcher {
  readonly #term: Term;
  readonly #timers = new Map<string, Cancel>();
  readonly #stirrings = new Notifier();
  /** Those with healthy allocations that the scheduler has not been told of. */
  readonly #gainers = new Set<string>();
  #stirred = new Set<string>();

  constructor(term: Term) {
    this.#term = term;
    for (const deployment of term.state.tables.deployments.scan())
      if (isActive(deployment)) this.#note(undefined, deployment);
  }

  /** Whatever happens to a member that matters shows in its deployment's counts. */
  changed({ deployments }: Changes): void {
    for (const { before, after } of deployments) if (after) this.#note(before, after);
  }

  /** What happens while one round commits is merged into the next. */
  async run(signal: AbortSignal): Promise<void> {
    try {
      for (;;) {
        await this.#stirrings.until(() => this.#stirred.size > 0, signal);
        const round = [...this.#stirred];
        this.#stirred = new Set();
        await Promise.all(round.map((id) => this.#review(id).catch(unlessOvertaken)));
      }
    } finally {
      for (const cancel of this.#timers.values()) cancel();
    }
  }

  async #review(DeploymentID: string): Promise<void> {
    const { state, clock, commit } = this.#term;
    this.#timers.get(DeploymentID)?.();
    this.#timers.delete(DeploymentID);
    const deployment = state.tables.deployments.get(DeploymentID);
    if (!deployment || !isActive(deployment)) return void this.#gainers.delete(DeploymentID);

    const steering = steer(state.tables, deployment, clock.now());
    const judged = { DeploymentID, CheckIndex: deployment.ModifyIndex };
    if (steering.next === "fail") await commit("deployment.fail", { ...judged, Failure: steering.failure });
    else if (steering.next === "promote") await commit("deployment.promote", { ...judged, Groups: null });
    else {
      if (steering.deadline !== undefined) this.#stirAt(DeploymentID, steering.deadline);
      await this.#advance(deployment, steering.reschedule);
    }
  }

  async #advance(deployment: Deployment, reschedule: readonly string[]): Promise<void> {
    const { ID: DeploymentID } = deployment;
    const { tables } = this.#term.state;
    const mayGoOn = this.#gainers.delete(DeploymentID) && !onlyAwaitsHealth(tables, deployment);
    if (!mayGoOn && reschedule.length === 0) return;
    const Reschedule = reschedule.slice(0, MOST_RESCHEDULES_PER_ENTRY);
    await this.#term.commit("deployment.advance", { DeploymentID, Reschedule });
    if (reschedule.length > Reschedule.length) this.#stir(DeploymentID);
  }

  #note(before: Deployment | undefined, after: Deployment): void {
    if (hasGained(before, after)) this.#gainers.add(after.ID);
    this.#stir(after.ID);
  }

  #stirAt(id: string, at: UnixNanos): void {
    const { clock } = this.#term;
    this.#timers.set(
      id,
      clock.after(Math.ceil(toMillis(between(clock.now(), at))), () => this.#stir(id)),
    );
  }

  #stir(id: string): void {
    this.#stirred.add(id);
    this.#stirrings.notify();
  }
}

/** The change that got in first has stirred the deployment again. */
function unlessOvertaken(error: unknown): void {
  if (!hasCode(error, "conflict")) throw error;
}
