// Runs an allocation's script checks in its tasks, whichever provider has their services. A script lives as long
// as its task's run, so also while its service is withdrawn.
import { type Clock, DroverError, type Scope, withDeadline } from "@drover/base";
import type { Execution } from "../drivers/driver.js";
import { taskInterpolator } from "../tasks/run-spec.js";
import type { TaskRunner } from "../tasks/task-runner.js";
import { MOST_OUTPUT_BYTES } from "./probes/prober.js";
import type { Outcome, RegisteredCheck } from "./provider.js";
import { Routine } from "./routine.js";

const LAST_RUN_PATIENCE_MS = 60_000;
const NOT_RUNNING: Outcome = { health: "critical", output: "nomad: the check's task is not running" };

export class ScriptChecks {
  readonly #clock: Clock;
  readonly #report: (checkId: string, outcome: Outcome) => void;
  /** By the ID of the check. */
  readonly #running = new Map<string, { readonly task: TaskRunner; readonly routine: Routine }>();
  /** Those whose tasks have run, and do not now. */
  #homeless = new Set<string>();

  constructor(clock: Clock, report: (checkId: string, outcome: Outcome) => void) {
    this.#clock = clock;
    this.#report = report;
  }

  /** Runs those of the checks whose tasks can take a command, and no others. */
  follow(scope: Scope, checks: readonly RegisteredCheck[], tasks: readonly TaskRunner[]): void {
    const ids = new Set(checks.map(({ id }) => id));
    for (const [id, { task, routine }] of this.#running) {
      if (ids.has(id) && task.isAttached) continue;
      routine.cancel();
      this.#running.delete(id);
    }
    const known = this.#homeless;
    this.#homeless = new Set();
    for (const check of checks) {
      const task = tasks.find(({ name }) => name === check.written.TaskName);
      if (check.probe || !task || this.#running.has(check.id)) continue;
      if (task.isAttached) this.#start(scope, check, task);
      else if (!task.isRunning && task.record.state.StartedAt) this.#homeless.add(check.id);
    }
    for (const id of this.#homeless) if (!known.has(id)) this.#report(id, NOT_RUNNING);
  }

  /** For a check that has just been registered again, and so has no status. */
  hasten(checkId: string): void {
    this.#running.get(checkId)?.routine.hasten();
  }

  /** Runs each of a task's one last time. */
  async finish(taskName: string, signal: AbortSignal): Promise<void> {
    const own = [...this.#running.values()].filter(({ task }) => task.name === taskName);
    const reason = (): Error => new DroverError("unavailable", "A check's last run took too long.");
    await withDeadline({ clock: this.#clock, signal, timeoutMs: LAST_RUN_PATIENCE_MS, reason }, (inTime) =>
      Promise.allSettled(own.map(({ routine }) => routine.finish(inTime))),
    );
    signal.throwIfAborted();
  }

  #start(scope: Scope, check: RegisteredCheck, task: TaskRunner): void {
    const routine = new Routine({
      clock: this.#clock,
      scope,
      timing: check.written,
      attempt: (signal) => runScript(task, check, signal),
      report: (outcome) => this.#report(check.id, outcome),
    });
    this.#running.set(check.id, { task, routine });
  }
}

/** A group's check is filled in with its task's variables here, and with the group's for its ID. */
async function runScript(
  task: TaskRunner,
  { written }: RegisteredCheck,
  signal: AbortSignal,
): Promise<Outcome> {
  const argv = [written.Command, ...written.Args].map(taskInterpolator(task));
  const execution = await task.exec({ argv, hasTerminal: false }, signal);
  execution.stdin.end();
  const output = await outputOf(execution);
  const exitCode = await execution.exitCode();
  return { health: exitCode === 0 ? "passing" : exitCode === 1 ? "warning" : "critical", output };
}

/** The start of it. The rest is read too, or the script would block. */
async function outputOf({ stdout, stderr }: Execution): Promise<string> {
  const kept: Buffer[] = [];
  let room = MOST_OUTPUT_BYTES;
  const read = async (stream: AsyncIterable<Buffer>): Promise<void> => {
    for await (const chunk of stream) {
      if (room > 0) kept.push(chunk.subarray(0, room));
      room -= chunk.length;
    }
  };
  await Promise.all([read(stdout), read(stderr)]);
  return Buffer.concat(kept).toString();
}
