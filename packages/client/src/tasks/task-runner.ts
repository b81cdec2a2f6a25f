// Takes one task from its first run to its death, wherever an earlier agent left off.
//
// A run's ID is stored before the run starts, and its outcome is stored before the driver forgets it.
// So whenever the agent dies, the next one neither starts the task twice nor loses an exit code.
import {
  between,
  DroverError,
  hasCode,
  isAbort,
  type Logger,
  Notifier,
  present,
  quote,
  sleep,
  toMillis,
  type UnixNanos,
  type World,
} from "@drover/base";
import { isEphemeral, isSidecar, phaseOf, runsToCompletion, type Task } from "@drover/model";
import type { AllocationContext, TaskContext } from "../allocations/context.js";
import {
  type Command,
  type Driver,
  type Execution,
  type Launcher,
  type Run,
  type RunExit,
  type RunSpec,
  type RunUsage,
} from "../drivers/driver.js";
import { setUp, tearDown } from "../hooks.js";
import { Latch } from "../latch.js";
import { Custody } from "../remote/custody.js";
import type { RunRef, TaskRecord, TemplateRecord } from "../store/records.js";
import { concealed } from "../templates/conceal.js";
import { TaskVault } from "../vault/task-vault.js";
import { reserveDevices } from "./devices.js";
import * as events from "./events.js";
import { taskHooks } from "./hooks.js";
import { insist } from "./insist.js";
import type { Ending } from "./restart-policy.js";
import { runSpec, runWatcher } from "./run-spec.js";
import { supervise } from "./supervision.js";
import * as transitions from "./transitions.js";

export interface TaskOwner extends AllocationContext {
  readonly log: Logger;
  /** Set once the servers have said, to this agent, that the allocation belongs here, or once it is stopping. */
  readonly confirmed: Latch;
  /** Set once no shutdown delay is to be waited out. */
  readonly hurried: Latch;
  /** Resolves once the rest of the group is ready for a run of this task. */
  awaitPhase(task: Task, signal: AbortSignal): Promise<void>;
  taskChanged(): void;
}

export class TaskRunner implements TaskContext {
  readonly name: string;
  readonly allocation: TaskOwner;
  /** Set once it is dead and torn down. A task that is revived gets a new one. */
  ended = new Latch();
  templates: TaskContext["templates"];
  secrets: TaskContext["secrets"];
  meshToken: string | undefined;
  readonly vault: TaskVault | undefined;
  readonly #world: World;
  readonly #stopping = new Latch();
  readonly #adoptedAt: UnixNanos;
  readonly #changed = new Notifier();
  #record: TaskRecord;
  /** The run that is going on, once the driver has started or found it. */
  #run: Run | undefined;
  #lastRun: Run | undefined;
  #custody: Custody | undefined;
  /** A task that this agent has seen running is not a leftover from before a reboot. */
  #seenRunning = false;
  /** By this agent. */
  #starts = 0;

  constructor(allocation: TaskOwner, name: string, record: TaskRecord | undefined) {
    this.name = name;
    this.allocation = allocation;
    this.#world = { ...allocation.node.world, log: allocation.log.child({ task: name }) };
    this.#adoptedAt = this.#now();
    this.#record = record ?? transitions.received(this.#adoptedAt);
    this.vault = this.task.Vault ? new TaskVault(this.#world, this, this.task.Vault) : undefined;
  }

  get task(): Task {
    const task = this.allocation.group.Tasks.find(({ Name }) => Name === this.name);
    return present(task, "an in-place update keeps a group's tasks");
  }

  get record(): TaskRecord {
    return this.#record;
  }

  get driver(): Driver {
    const { Driver: wanted } = this.task;
    const driver = this.allocation.node.host.drivers.find(({ name }) => name === wanted);
    if (!driver) throw new DroverError("invalid", `this node has no driver ${quote(wanted)}`);
    return driver;
  }

  get isDead(): boolean {
    return this.#record.state.State === "dead";
  }

  get isRunning(): boolean {
    return this.#record.state.State === "running";
  }

  /** Whether it runs, and nothing has set out to end that run. */
  get isUndisturbed(): boolean {
    const { isRestarting, state } = this.#record;
    if (!this.isRunning || isRestarting || this.#stopping.isSet) return false;
    // An earlier agent may have begun to stop it.
    return !state.Events.some(({ Type }) => Type === "Killing" || Type === "Waiting for shutdown delay");
  }

  /** Whether it runs, and this agent has found it. */
  get isAttached(): boolean {
    return this.#run !== undefined;
  }

  note(happening: events.Happening): void {
    this.#become(transitions.noted(this.#record, this.#discreet(happening), this.#now()));
  }

  markDone(step: string): void {
    this.#become({ ...this.#record, doneSteps: [...(this.#record.doneSteps ?? []), step] });
  }

  keepTemplates(templates: readonly TemplateRecord[]): void {
    this.#become({ ...this.#record, templates });
  }

  /** Ends the task for good. `cause` is noted unless it was ending already. */
  stop(cause?: events.Happening): void {
    if (this.isDead || this.#stopping.isSet) return;
    this.#stopping.set();
    if (cause) this.note(cause);
  }

  /** Has the driver fetch what the first run will need. That run meets any failure again, and reports it. */
  async prefetch(signal: AbortSignal): Promise<void> {
    try {
      await this.driver.prefetch?.(runSpec(this, this.#world.random.uuid()), signal);
    } catch (err) {
      this.#tolerate(err, "cannot fetch ahead for the task", signal);
    }
  }

  /** Only while it runs. */
  async usage(): Promise<RunUsage | undefined> {
    return this.#run?.usage();
  }

  async signal(name: string): Promise<void> {
    const { driver } = this;
    if (!driver.capabilities.signals)
      throw new DroverError("invalid", `The driver ${quote(driver.name)} cannot send signals.`);
    const run = this.#currentRun();
    this.note(events.signaling(name));
    await run.signal(name);
  }

  /** Aborting the signal kills the command. */
  async exec(command: Omit<Command, "spec">, signal: AbortSignal): Promise<Execution> {
    const { run: known, deviceEnv } = this.#record;
    if (!this.isRunning || !known)
      throw new DroverError("conflict", `Task ${quote(this.name)} is not running.`);
    const run = this.#currentRun();
    if (!run.exec)
      throw new DroverError(
        "invalid",
        `The driver ${quote(this.driver.name)} cannot run commands in its tasks.`,
      );
    return run.exec({ spec: runSpec(this, known.id, deviceEnv), ...command }, signal);
  }

  /** Only while it runs. Has its run ended and another begun, even if this agent dies in between. */
  restart(cause: events.Happening, { isFailure = false } = {}): void {
    const record = transitions.noted(this.#record, cause, this.#now());
    this.#become({ ...record, isRestarting: true, ...(isFailure && { isUnhealthy: true }) });
  }

  /** Only once it has ended. It must then be `run` again. */
  revive(cause: events.Happening): void {
    this.ended = new Latch();
    this.#become(
      transitions.restartedOnRequest(transitions.noted(this.#record, cause, this.#now()), this.#now()),
    );
  }

  /** Waits for the outcome of `restart` or `revive`: whether a new run began. */
  async cameBack(signal: AbortSignal): Promise<boolean> {
    const before = this.#starts;
    const hasRun = (): boolean => this.#starts > before;
    await this.#changed.until(() => hasRun() || this.isDead || this.#record.restartAt !== undefined, signal);
    return hasRun();
  }

  /** Aborting the signal leaves the task as it is. */
  async run(signal: AbortSignal): Promise<void> {
    this.vault?.resume();
    while (!this.isDead) {
      signal.throwIfAborted();
      const { run: known } = this.#record;
      if (known) await this.#recover(known, signal);
      else if (this.#stopping.isSet) this.#forgoRun();
      else await this.#start(signal);
    }
    await this.#sweep(signal).catch((err: unknown) => this.#tolerate(err, "cannot clear away a run", signal));
    await tearDown(taskHooks, this, this.#world.log);
    this.ended.set();
  }

  #currentRun(): Run {
    if (this.#run) return this.#run;
    throw new DroverError("unavailable", `Task ${quote(this.name)} has yet to be found again.`);
  }

  async #start(signal: AbortSignal): Promise<void> {
    const launched = await this.#stopping.interrupts(signal, async (untilStopped) => {
      await this.#awaitTurn(untilStopped);
      return this.#launch(untilStopped);
    });
    if (launched) await this.#supervise(launched.run, launched.spec.resources.cores, signal);
  }

  async #awaitTurn(signal: AbortSignal): Promise<void> {
    const { restartAt } = this.#record;
    if (restartAt) await sleep(this.#world.clock, toMillis(between(this.#now(), restartAt)), signal);
    if (!this.#seenRunning) await this.allocation.confirmed.wait(signal);
    await this.allocation.awaitPhase(this.task, signal);
  }

  /** If it is interrupted, the run stays in the record, for the driver to say whether it began. */
  async #launch(signal: AbortSignal): Promise<{ run: Run; spec: RunSpec } | undefined> {
    let describe = events.setupFailure;
    try {
      await this.#sweep(signal);
      await setUp(taskHooks, this, signal);
      const deviceEnv = await reserveDevices(this, signal);
      const id = this.#world.random.uuid();
      this.#become({ ...this.#record, run: { id }, ...(Object.keys(deviceEnv).length > 0 && { deviceEnv }) });
      await this.allocation.node.store.written({ sync: false });
      signal.throwIfAborted();
      describe = events.driverFailure;
      const spec = runSpec(this, id, deviceEnv);
      const run = await this.#begin(spec, signal);
      this.#seenRunning = true;
      this.#starts++;
      this.#become(transitions.launched(this.#record, id, run, this.#now()));
      return { run, spec };
    } catch (error) {
      if (isAbort(error, signal)) throw error;
      this.#failToRun(
        this.#discreet(events.ownEventOf(error) ?? describe(error)),
        hasCode(error, "invalid") ? "hopeless" : "failed",
      );
      return undefined;
    }
  }

  /** A start whose answer was lost may have taken effect. For a remote task, the next claim sees to that. */
  async #begin(spec: RunSpec, signal: AbortSignal): Promise<Run> {
    try {
      return await this.#launcher().start(spec, signal);
    } catch (error) {
      if (!hasCode(error, "outcome-unknown") || this.driver.capabilities.remoteTasks) throw error;
      const run = await insist(this.#world, "find the task", signal, () =>
        this.#find({ id: spec.runId }, signal),
      );
      if (!run) throw error;
      return run;
    }
  }

  async #recover(known: RunRef, signal: AbortSignal): Promise<void> {
    const { id, handle } = known;
    try {
      this.#launcher();
    } catch (error) {
      return this.#failToRun(events.driverFailure(error), "hopeless");
    }
    const run = await insist(this.#world, "find the task", signal, () => this.#find(known, signal));
    if (!run) return this.#become(transitions.withoutRun(this.#record, this.#now()));
    if (!handle) this.#become(transitions.launched(this.#record, id, run, this.#now()));
    for (const hook of taskHooks) await hook.resume?.(this);
    await this.#supervise(run, undefined, signal);
  }

  #supervise(run: Run, cores: readonly number[] | undefined, signal: AbortSignal): Promise<void> {
    this.#run = run;
    this.allocation.services?.review();
    const latches = { stopping: this.#stopping, hurried: this.allocation.hurried };
    const onExit = (exit: RunExit): void => {
      this.#run = undefined;
      this.#lastRun = run;
      this.#exited(exit);
    };
    return supervise(
      { world: this.#world, context: this, run, cores, changed: this.#changed, ...latches },
      onExit,
      signal,
    );
  }

  #exited(exit: RunExit): void {
    this.#seenRunning ||= exit.at > this.#adoptedAt;
    const record = transitions.exited(this.#record, exit);
    const { task, allocation } = this;
    const isMeantToFinish = isEphemeral(task) || (runsToCompletion(allocation.job.Type) && !isSidecar(task));
    const succeeded = exit.exitCode === 0 && !exit.error && !exit.isOutOfMemory && isMeantToFinish;
    if (succeeded && !record.isRestarting && !this.#wasSignalledBefore(exit))
      this.#applyPolicy(record, "done");
    else if (this.#stopping.isSet || (allocation.stopping.isSet && phaseOf(task) !== "poststop"))
      this.#become(transitions.killed(record, this.#now()));
    else if (record.isUnhealthy) this.#applyPolicy(transitions.withoutRequest(record), "failed");
    else if (record.isRestarting) this.#become(transitions.restartedOnRequest(record, this.#now()));
    else this.#applyPolicy(record, "failed");
  }

  /** A run may end by itself during its shutdown delay, or before this agent has come to stop it. */
  #wasSignalledBefore(exit: RunExit): boolean {
    const signalling = this.#record.state.Events.find(({ Type }) => Type === "Killing");
    return signalling !== undefined && !(exit.at < this.#adoptedAt && this.#adoptedAt <= signalling.Time);
  }

  #forgoRun(): void {
    const end = this.#record.state.Failed ? transitions.dead : transitions.killed;
    this.#become(end(this.#record, this.#now()));
  }

  #failToRun(happening: events.Happening, ending: Ending): void {
    const { run: _, ...record } = this.#record;
    this.#world.log.warn({ problem: happening.DisplayMessage }, "cannot run the task");
    this.#applyPolicy(transitions.noted(record, happening, this.#now()), ending);
  }

  #applyPolicy(record: TaskRecord, ending: Ending): void {
    const moment = { now: this.#now(), chance: this.#world.random.float() };
    this.#become(transitions.afterEnding(record, this.task.RestartPolicy, ending, moment));
  }

  /** Has the driver forget the last run, once its outcome is safe with us. */
  async #sweep(signal: AbortSignal): Promise<void> {
    const { spentRun } = this.#record;
    if (!spentRun) return;
    // Only work that finished by itself would be done again if a power cut lost the record.
    await this.allocation.node.store.written({ sync: this.isDead && !this.#stopping.isSet });
    const run = this.#lastRun ?? (await this.#find(spentRun, signal));
    await run?.destroy();
    this.#lastRun = undefined;
    const { spentRun: _, ...record } = this.#record;
    this.#become(record);
  }

  #find({ id: runId, handle }: RunRef, signal: AbortSignal): Promise<Run | undefined> {
    return this.#launcher().recover({ runId, handle, watcher: runWatcher(this) }, signal);
  }

  #tolerate(err: unknown, message: string, signal: AbortSignal): void {
    signal.throwIfAborted();
    this.#world.log.warn({ err }, message);
  }

  #discreet(happening: events.Happening): events.Happening {
    const tokens = [this.vault?.token, this.meshToken, this.allocation.consul.tokenOfTask(this.name)];
    const plain = concealed(happening, this.task, { ...this.secrets, ...this.templates?.variables });
    return events.withoutTokens(plain, tokens);
  }

  #launcher(): Launcher {
    const { driver } = this;
    return driver.capabilities.remoteTasks
      ? (this.#custody ??= new Custody(this.#world, driver, this))
      : driver;
  }

  #become(record: TaskRecord): void {
    this.#record = record;
    this.#changed.notify();
    this.allocation.taskChanged();
  }

  #now(): UnixNanos {
    return this.#world.clock.now();
  }
}
