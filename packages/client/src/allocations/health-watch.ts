// Reaches one verdict on an allocation for each deployment that it is in, or for drains if it is in none.
import type { Cancel, UnixNanos } from "@drover/base";
import { isTerminal, type Migrate, type Update } from "@drover/model";
import type { AllocationRecord } from "../store/records.js";
import * as events from "../tasks/events.js";
import type { AllocationContext } from "./context.js";
import { judgeAllocation } from "./health.js";

interface Watched extends AllocationContext {
  /** Has the watch `judge` again, and publishes the outcome. */
  taskChanged(): void;
}

export class HealthWatch {
  readonly #allocation: Watched;
  #verdict: AllocationRecord["verdict"];
  /** Health is watched only while the tasks are: not before set-up, nor after the agent has let go. */
  #since: UnixNanos | undefined;
  #cancelJudgement: Cancel | undefined;

  constructor(allocation: Watched, verdict: AllocationRecord["verdict"]) {
    this.#allocation = allocation;
    this.#verdict = verdict;
  }

  get verdict(): AllocationRecord["verdict"] {
    return this.#verdict;
  }

  start(): void {
    this.#since = this.#allocation.node.world.clock.now();
  }

  /** The tasks must prove themselves anew. */
  startOver(): void {
    if (this.#since) this.start();
  }

  stop(): void {
    this.#since = undefined;
    this.#cancelJudgement?.();
  }

  judge(): void {
    this.#cancelJudgement?.();
    const { assignment, node, tasks } = this.#allocation;
    const { DeploymentID: deploymentId } = assignment;
    const [rules, since] = [this.#rules(), this.#since];
    if (!since || !rules || rules.HealthCheck === "manual") return;
    if (this.#verdict?.deploymentId === deploymentId || isTerminal(assignment)) return;

    const { clock } = node.world;
    const judgement = judgeAllocation(this.#allocation, rules, since);
    if (judgement.health === "undecided") {
      this.#cancelJudgement = clock.after(judgement.forMs, () => this.#allocation.taskChanged());
      return;
    }
    this.#verdict = { deploymentId, healthy: judgement.health === "healthy" };
    // Outside a deployment the verdict only paces drains, and there is nothing to explain.
    if (judgement.health === "healthy" || deploymentId === "") return;
    for (const [i, reason] of judgement.blame.entries()) if (reason) tasks[i]?.note(events.unhealthy(reason));
  }

  /** Only services have either block, so other work costs no verdict. */
  #rules(): Update | Migrate | null {
    const { assignment, group } = this.#allocation;
    return assignment.DeploymentID !== "" && group.Update ? group.Update : group.Migrate;
  }
}
