// Moves running deployments on as their allocations turn healthy, and fails those that stall.
import { between, type Cancel, Notifier, toMillis, type UnixNanos } from "@drover/base";
import type { Changes } from "@drover/fsm";
import { healthyCount, steer } from "@drover/scheduler";
import type { Term } from "./commit.js";

const MOST_RESCHEDULES_PER_ENTRY = 1000;

interface Watch {
  /** When the scheduler was last asked to look. */
  readonly healthy: number;
  readonly cancelDeadline: Cancel | undefined;
}

export class DeploymentWatcher {
  readonly #term: Term;
  readonly #watches = new Map<string, Watch>();
  readonly #stirrings = new Notifier();
  readonly #withFailures = new Set<string>();
  #stirred = new Set<string>();

  constructor(term: Term) {
    this.#term = term;
    for (const { ID, Status } of term.state.tables.deployments.scan())
      if (Status === "running") this.#stir(ID);
  }

  changed({ deployments, allocations }: Changes): void {
    for (const { before, after } of allocations) {
      if (after?.ClientStatus !== "failed" || before?.ClientStatus === "failed" || after.DeploymentID === "")
        continue;
      this.#withFailures.add(after.DeploymentID);
      this.#stir(after.DeploymentID);
    }
    for (const { after } of deployments) if (after) this.#stir(after.ID);
  }

  /** What happens while one round commits is merged into the next. */
  async run(signal: AbortSignal): Promise<void> {
    try {
      for (;;) {
        await this.#stirrings.until(() => this.#stirred.size > 0, signal);
        const round = [...this.#stirred];
        this.#stirred = new Set();
        await Promise.all(round.map((id) => this.#review(id)));
      }
    } finally {
      for (const { cancelDeadline } of this.#watches.values()) cancelDeadline?.();
    }
  }

  async #review(DeploymentID: string): Promise<void> {
    const { state, clock, commit } = this.#term;
    const watch = this.#watches.get(DeploymentID);
    watch?.cancelDeadline?.();
    this.#watches.delete(DeploymentID);
    // Failures before the first look may have come under another leader.
    const mayHaveFailures = this.#withFailures.delete(DeploymentID) || !watch;
    const deployment = state.tables.deployments.get(DeploymentID);
    if (deployment?.Status !== "running") return;

    const next = steer(state.tables, deployment, clock.now(), mayHaveFailures);
    if ("failure" in next) {
      await commit("deployment.fail", {
        DeploymentID,
        ModifyIndex: deployment.ModifyIndex,
        Reason: next.failure,
      });
      return;
    }
    const healthy = healthyCount(deployment);
    this.#watches.set(DeploymentID, { healthy, cancelDeadline: this.#stirAt(DeploymentID, next.deadline) });
    if (healthy === (watch?.healthy ?? 0) && next.reschedule.length === 0) return;
    await commit("deployment.advance", {
      DeploymentID,
      Reschedule: next.reschedule.slice(0, MOST_RESCHEDULES_PER_ENTRY),
    });
    if (next.reschedule.length <= MOST_RESCHEDULES_PER_ENTRY) return;
    this.#withFailures.add(DeploymentID);
    this.#stir(DeploymentID);
  }

  #stirAt(id: string, at: UnixNanos | undefined): Cancel | undefined {
    const { clock } = this.#term;
    return at === undefined
      ? undefined
      : clock.after(Math.ceil(toMillis(between(clock.now(), at))), () => this.#stir(id));
  }

  #stir(id: string): void {
    this.#stirred.add(id);
    this.#stirrings.notify();
  }
}
