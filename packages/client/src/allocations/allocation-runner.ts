// Runs the tasks of one allocation together, and stores and reports every change in them.
import {
  isAbort,
  type Logger,
  lookUp,
  Notifier,
  present,
  type Scope,
  sleep,
  toMillis,
  withScope,
} from "@drover/base";
import {
  type Assignment,
  type ClientStatus,
  groupOf,
  isTerminal,
  type Job,
  phaseOf,
  type Task,
  type TaskGroup,
} from "@drover/model";
import type { AllocationFolder } from "../files/folder.js";
import { type Hook, setUp, tearDown } from "../hooks.js";
import { Latch } from "../latch.js";
import type { Attachment } from "../networks/group-networks.js";
import type { Assigned } from "../session/assignments.js";
import type { StoredAllocation } from "../store/client-store.js";
import type { AllocationRecord } from "../store/records.js";
import * as events from "../tasks/events.js";
import { type TaskOwner, TaskRunner } from "../tasks/task-runner.js";
import type { AllocationContext, NodeContext } from "./context.js";
import { HealthWatch } from "./health-watch.js";
import { allocationHooks, folderHooks } from "./hooks.js";
import { hasBegun, hasWorkLeft, mayStart, reasonToStop, stoppingOrder } from "./lifecycle.js";
import { Remains } from "./remains.js";
import { reportOf } from "./report.js";
import { inheritsFiles } from "./sticky-disk.js";

/** What an allocation waits for before it is set up. */
export interface Prerequisites {
  /** The one that it replaces, if that is on this node. */
  readonly previous: AllocationRunner | undefined;
  /** The ends of those whose share of the node it may have been given. */
  readonly inTheWay: readonly Latch[];
  /** On the disk. */
  readonly room: Latch;
}

export class AllocationRunner implements TaskOwner {
  readonly node: NodeContext;
  readonly log: Logger;
  readonly folder: AllocationFolder;
  readonly remains: Remains;
  readonly tasks: readonly TaskRunner[];
  readonly confirmed = new Latch();
  readonly stopping = new Latch();
  readonly hurried = new Latch();
  /** Set once every task is dead, and what it held is free. */
  readonly ended = new Latch();
  /** Whether it waits for other allocations to end. */
  isBlocked = false;
  /** Set once its drivers have fetched what they can ahead of time, or never will. */
  readonly fetched = new Latch();
  network: Attachment | undefined;
  /** Successors' `fetched`. */
  readonly #awaited: Latch[] = [];
  readonly #tasksChanged = new Notifier();
  readonly #health: HealthWatch;
  #assigned: Assigned;
  #isDismissed: boolean;
  #isCutOff: boolean;
  #reported: AllocationRecord | undefined;
  #scope: Scope | undefined;

  constructor(node: NodeContext, { record, job }: StoredAllocation) {
    const { assignment } = record;
    this.node = node;
    this.log = node.world.log.child({ allocation: assignment.ID });
    this.folder = node.host.disk.folderOf(assignment.ID);
    this.remains = new Remains(this, record.collection, () => this.#publish());
    this.#assigned = { assignment, job };
    this.#health = new HealthWatch(this, record.verdict);
    this.#isDismissed = record.dismissed ?? false;
    this.#isCutOff = record.cutOff ?? false;
    this.network = record.network;
    this.tasks = this.group.Tasks.map(({ Name }) => new TaskRunner(this, Name, lookUp(record.tasks, Name)));
    if (record.ended) this.ended.set();
    this.#follow();
  }

  get assignment(): Assignment {
    return this.#assigned.assignment;
  }

  get job(): Job {
    return this.#assigned.job;
  }

  get group(): TaskGroup {
    return present(groupOf(this.job, this.assignment.TaskGroup), "an allocation's job has its group");
  }

  /** Takes the servers' latest word. Running tasks go on; their next runs use the new job. */
  update(assigned: Assigned): void {
    const redeployed = assigned.assignment.DeploymentID !== this.assignment.DeploymentID;
    if (redeployed) this.#health.startOver();
    const wasMissed = assigned.assignment.ClientStatus === "unknown";
    const hasChanged = assigned.assignment.AllocModifyIndex !== this.assignment.AllocModifyIndex;
    this.#assigned = assigned;
    this.confirmed.set();
    if (wasMissed && hasChanged) for (const task of this.tasks) task.note(events.reconnected);
    this.#follow();
    if (wasMissed) this.reportAgain();
  }

  /** Reports again if the servers have another status. */
  correct(believed: ClientStatus): void {
    if (this.#reported && reportOf(this.#reported).ClientStatus !== believed) this.reportAgain();
  }

  reportAgain(): void {
    if (this.#reported) this.node.report(reportOf(this.#reported));
  }

  /** Stops it at the servers' word. That is final, even if they go back to a backup in which it runs. */
  dismiss(): void {
    this.#isDismissed ||= hasWorkLeft(this.tasks);
    this.stop();
  }

  /** Stops it because the servers have been out of reach for as long as its group allows. */
  cutOff(): void {
    if (this.stopping.isSet || !hasWorkLeft(this.tasks)) return;
    this.log.warn("stopping the allocation, because no server can be reached");
    this.#isCutOff = true;
    this.#follow();
  }

  stop(): void {
    this.stopping.set();
    this.confirmed.set();
    const mustCleanUp = this.tasks.some(hasBegun);
    // These need no notice, and must not start while the others are given theirs.
    for (const task of this.tasks)
      if (!task.isRunning && !(mustCleanUp && phaseOf(task.task) === "poststop")) task.stop();
  }

  /** Keeps its tasks serving until a successor has what it needs to start. Call it as soon as this is stopped. */
  standInFor(successor: AllocationRunner): void {
    this.#awaited.push(successor.fetched);
  }

  /** Aborting the signal leaves the tasks as they are. */
  async run(prerequisites: Prerequisites, signal: AbortSignal): Promise<void> {
    if (this.ended.isSet) {
      for (const task of this.tasks) task.ended.set();
      return this.fetched.set();
    }
    // What has begun is set up again even to be stopped, since its poststop tasks need that.
    if (this.tasks.some(hasBegun)) await this.#setUp(allocationHooks, signal);
    else await this.#arrive(prerequisites, signal);
    try {
      this.#health.start();
      this.taskChanged();
      await withScope(signal, async (scope) => {
        this.#scope = scope;
        scope.spawn("stop", (whileRunning) => this.#stopInOrder(whileRunning));
        for (const task of this.tasks) scope.spawn(task.name, (attached) => task.run(attached));
        while (this.tasks.some((task) => !task.ended.isSet))
          for (const task of this.tasks) await task.ended.wait(scope.signal);
        scope.close();
      });
    } finally {
      this.#health.stop();
    }
    signal.throwIfAborted();
    await tearDown(allocationHooks, this, this.log);
    this.ended.set();
    this.#publish();
  }

  /** The group's. */
  async waitOutShutdownDelay(signal: AbortSignal): Promise<void> {
    const { ShutdownDelay } = this.group;
    if (!ShutdownDelay) return;
    await this.hurried.interrupts(signal, (patient) =>
      sleep(this.node.world.clock, toMillis(ShutdownDelay), patient),
    );
  }

  /** Runs a task that has finished once more. Only while another keeps the allocation going. */
  revive(task: TaskRunner, cause: events.Happening): void {
    task.revive(cause);
    present(this.#scope, "a task has ended only in an allocation that runs").spawn(task.name, (attached) =>
      task.run(attached),
    );
  }

  awaitPhase(task: Task, signal: AbortSignal): Promise<void> {
    return this.#tasksChanged.until(() => mayStart(task, this.tasks), signal);
  }

  taskChanged(): void {
    if (!this.#isDismissed) this.#health.judge();
    this.#stopDependants();
    this.#tasksChanged.notify();
    this.#publish();
  }

  #follow(): void {
    // The delay is for traffic to drain away, and the servers do not wait for it when a node is cut off.
    if (this.#isCutOff || this.assignment.DesiredTransition?.NoShutdownDelay) this.hurried.set();
    if (this.#isDismissed || isTerminal(this.assignment)) this.dismiss();
    else if (this.#isCutOff) this.stop();
    this.taskChanged();
  }

  async #arrive({ previous, inTheWay, room }: Prerequisites, signal: AbortSignal): Promise<void> {
    const isSetUp = await this.stopping.interrupts(signal, async (untilStopped) => {
      await this.#waitFor(previous ? [previous.ended, ...inTheWay] : inTheWay, untilStopped);
      await room.wait(untilStopped);
      await this.#setUp(allocationHooks, untilStopped);
      return true;
    });
    this.isBlocked = false;
    this.fetched.set();
    if (isSetUp || !inheritsFiles(this) || previous?.stopping.isSet === false) return;
    // It will never run, but its own successor will come here for the files.
    await previous?.ended.wait(signal);
    await room.wait(signal);
    await this.#setUp(folderHooks, signal);
  }

  async #waitFor(predecessors: readonly Latch[], signal: AbortSignal): Promise<void> {
    if (predecessors.every(({ isSet }) => isSet)) return;
    this.isBlocked = true;
    await Promise.all(this.tasks.map((task) => task.prefetch(signal)));
    this.fetched.set();
    for (const ended of predecessors) await ended.wait(signal);
    this.isBlocked = false;
  }

  async #setUp(hooks: readonly Hook<AllocationContext>[], signal: AbortSignal): Promise<void> {
    this.fetched.set();
    try {
      await setUp(hooks, this, signal);
    } catch (err) {
      if (isAbort(err, signal)) throw err;
      this.log.warn({ err }, "cannot set up the allocation");
      this.stopping.set();
      for (const task of this.tasks) task.stop(events.failing(events.setupFailure(err)));
    }
  }

  async #stopInOrder(signal: AbortSignal): Promise<void> {
    await this.stopping.wait(signal);
    for (const fetched of this.#awaited)
      await this.hurried.interrupts(signal, (patient) => fetched.wait(patient));
    await this.waitOutShutdownDelay(signal);
    for (const wave of stoppingOrder(this.tasks)) {
      for (const task of wave) task.stop();
      for (const task of wave) await task.ended.wait(signal);
    }
  }

  #stopDependants(): void {
    const cause = this.stopping.isSet ? undefined : reasonToStop(this.tasks);
    if (!cause) return;
    this.stop();
    for (const task of stoppingOrder(this.tasks).flat()) if (!task.isDead) task.note(cause);
  }

  #publish(): void {
    const { verdict } = this.#health;
    const { collection } = this.remains;
    const record: AllocationRecord = {
      assignment: this.assignment,
      tasks: Object.fromEntries(this.tasks.map((task) => [task.name, task.record])),
      ...(this.network && { network: this.network }),
      ...(verdict && { verdict }),
      ...(this.#isDismissed && { dismissed: true }),
      ...(this.#isCutOff && { cutOff: true }),
      ...(collection && { collection }),
      ended: this.ended.isSet,
    };
    this.node.store.put({ record, job: this.job });
    // The last task's death is reported together with the end of the teardown.
    if (!record.ended && this.tasks.every((task) => task.isDead)) return;
    if (this.#reported && !isNews(record, this.#reported)) return;
    this.#reported = record;
    this.node.report(reportOf(record));
  }
}

/** Each report costs the servers a log entry. */
function isNews(record: AllocationRecord, reported: AllocationRecord): boolean {
  return (
    record.ended !== reported.ended ||
    record.verdict !== reported.verdict ||
    record.network !== reported.network ||
    Object.entries(record.tasks).some(([name, { state }]) => state !== lookUp(reported.tasks, name)?.state)
  );
}
