// An allocation's part in its group's rolling templates: it asks for a turn, takes the one that it is given, and
// judges how it came out.
import { type Cancel, nanos, type UnixNanos, unixNanos } from "@drover/base";
import {
  type RollCondition,
  type Halt,
  hasRollingTemplates,
  type RollReport,
  type Update,
} from "@drover/model";
import type { Latch } from "../latch.js";
import { Revisions } from "../session/revisions.js";
import type { RollRecord, TemplateRecord } from "../store/records.js";
import { clip, tell } from "../tasks/events.js";
import * as events from "../templates/events.js";
import { untoldIn } from "../templates/records.js";
import type { AllocationContext, TaskContext } from "./context.js";
import { judgeAllocation } from "./health.js";

interface Roller extends AllocationContext {
  /** Set once the servers have spoken to this agent. Until then, a stored turn may have been taken back. */
  readonly confirmed: Latch;
  /** Has the roll `review`, and publishes the outcome. */
  taskChanged(): void;
}

export class Roll {
  record: RollRecord;
  readonly revisions: Revisions<Omit<RollReport, "Revision">>;
  readonly #allocation: Roller;
  /** When its files had been written, or this agent found that they had. */
  #provingSince: UnixNanos | undefined;
  #condition: RollCondition | undefined;
  /** What its tasks were last told of the wait. */
  #explained = "";
  #cancelReview: Cancel | undefined;

  constructor(allocation: Roller, record: RollRecord = { took: 0 }) {
    this.#allocation = allocation;
    this.record = record;
    this.revisions = new Revisions(allocation.node.world.clock);
  }

  /** Undefined while this agent has yet to look. */
  get report(): RollReport | undefined {
    const { took: Took, failure: Failure } = this.record;
    const Condition = this.#condition ?? (Failure && "down");
    if (!Condition) return undefined;
    return this.revisions.numbered({ Condition, Wants: this.#wanted, Took, ...(Failure && { Failure }) });
  }

  review(): void {
    const { scope, assignment, group, confirmed, stopping, tasks } = this.#allocation;
    this.stop();
    if (!scope || scope.signal.aborted || !group.Update) return;
    const isTaking =
      confirmed.isSet && !stopping.isSet && assignment.Turn && assignment.Turn.ID !== this.record.took;
    if (isTaking) {
      this.record = { took: assignment.Turn.ID, ...(this.#wanted > 0 && { isProving: true }) };
      this.#provingSince = undefined;
      // Each change that this makes comes back here, and finds the turn taken.
      for (const task of tasks) task.templates?.takeTurn();
    }
    if (this.record.isProving) this.#judgeTurn(group.Update);
    this.#condition = this.record.isProving ? "proving" : this.#conditionUnder(group.Update);
    this.#explain();
  }

  stop(): void {
    this.#cancelReview?.();
  }

  get #wanted(): number {
    return Math.max(0, ...this.#templates().map(({ next }) => next?.version ?? 0));
  }

  #templates(tasks: readonly TaskContext[] = this.#allocation.tasks.filter(isAlive)): TemplateRecord[] {
    return tasks.flatMap(
      ({ task, record }) => record.templates?.filter((_, i) => task.Templates[i]?.Rolling) ?? [],
    );
  }

  #judgeTurn(rules: Update): void {
    const { tasks, node, stopping } = this.#allocation;
    const hasFailed = tasks.some(({ record }) => record.state.Failed);
    if (!hasFailed && (stopping.isSet || this.#templates().some(({ hasTurn }) => hasTurn))) return;
    const judgement = judgeAllocation(
      this.#allocation,
      rules,
      (this.#provingSince ??= node.world.clock.now()),
    );
    if (judgement.health === "unhealthy") return this.#fail(judgement.blame.find(Boolean) ?? "");
    // The next change may be the cure, and should not have to wait out the deadline.
    if (this.#wanted > 0 && tasks.some(({ record }) => record.restartAt)) return this.#fail("Task exited");
    if (judgement.health === "undecided") this.#reviewAfter(judgement.forMs);
    else if (!tasks.some(isYetToChange)) this.record = { took: this.record.took };
  }

  #fail(reason: string): void {
    const written = this.#templates(this.#allocation.tasks);
    const Version = Math.max(
      ...written.map(({ version, next, hasTurn }) => (hasTurn && next ? next.version : version)),
    );
    const failure: Halt = { Version, Reason: clip(reason) };
    this.record = { took: this.record.took, failure };
  }

  #conditionUnder(rules: Update): RollCondition {
    const { services } = this.#allocation;
    const judgement = judgeAllocation(
      this.#allocation,
      { ...rules, HealthyDeadline: nanos(Infinity) },
      unixNanos(0),
    );
    if (judgement.health !== "undecided") return judgement.health === "healthy" ? "up" : "down";
    if (judgement.forMs < Infinity) {
      this.#reviewAfter(judgement.forMs);
      return "rising";
    }
    const byTasks = { ...rules, HealthCheck: "task_states", HealthyDeadline: nanos(Infinity) } as const;
    const own = judgeAllocation(this.#allocation, byTasks, unixNanos(0));
    // A check that has yet to run, as under a new agent, says nothing against it.
    const isFailing = services?.checks.some(
      ({ status }) => status.health === "critical" || status.health === "warning",
    );
    return isFailing || (own.health === "undecided" && own.forMs === Infinity) ? "down" : "rising";
  }

  #explain(): void {
    const { assignment, tasks } = this.#allocation;
    const { Halt: halt } = assignment;
    const wanted = this.record.isProving ? 0 : this.#wanted;
    const isHalted =
      halt && (wanted === 0 ? this.record.failure?.Version === halt.Version : wanted <= halt.Version);
    const happening = isHalted ? events.halted(halt.Reason) : wanted > 0 ? events.awaitingTurn : undefined;
    const wasSaid = this.#explained === (happening?.DisplayMessage ?? "");
    this.#explained = happening?.DisplayMessage ?? "";
    if (!happening || wasSaid) return;
    for (const context of tasks.filter(isAlive))
      if (hasRollingTemplates(context.task)) tell(context, happening);
  }

  #reviewAfter(delayMs: number): void {
    this.stop();
    this.#cancelReview = this.#allocation.node.world.clock.after(delayMs, () =>
      this.#allocation.taskChanged(),
    );
  }
}

function isAlive({ record }: TaskContext): boolean {
  return record.state.State !== "dead";
}

/** Its old run may have been up for long enough, but that proves nothing. */
function isYetToChange(context: TaskContext): boolean {
  if (!isAlive(context)) return false;
  return context.record.isRestarting === true || untoldIn(context).some(({ template }) => template.Rolling);
}
