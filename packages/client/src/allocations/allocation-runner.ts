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
  type AllocationReport,
  type Assignment,
  groupOf,
  hasRollingTemplates,
  hasServices,
  isTerminal,
  type Job,
  phaseOf,
  type Task,
  type TaskGroup,
} from "@drover/model";
import { AllocationConsul } from "../consul/allocation-consul.js";
import type { AllocationFolder } from "../files/folder.js";
import { type Hook, setUp, tearDown } from "../hooks.js";
import { Tokens } from "../identity/tokens.js";
import { Latch } from "../latch.js";
import type { Attachment } from "../networks/group-networks.js";
import { AllocationServices, type ServicesOwner } from "../services/allocation-services.js";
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
import { Roll } from "./roll.js";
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

/** The parts of a report that have revisions of their own. */
type NumberedParts = Pick<AllocationReport, "Services" | "Roll">;

export class AllocationRunner implements TaskOwner, ServicesOwner {
  readonly node: NodeContext;
  readonly log: Logger;
  readonly folder: AllocationFolder;
  readonly remains: Remains;
  readonly tokens: Tokens;
  readonly consul = new AllocationConsul(this);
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
  services: AllocationServices | undefined;
  /** In which its tasks are run, once it has been set up. */
  scope: Scope | undefined;
  /** Successors' `fetched`. */
  readonly #awaited: Latch[] = [];
  readonly #tasksChanged = new Notifier();
  readonly #health: HealthWatch;
  readonly #roll: Roll | undefined;
  #assigned: Assigned;
  #isDismissed: boolean;
  #isCutOff: boolean;
  #reported: AllocationRecord | undefined;
  #numbered: NumberedParts = {};
  /** How many things want the group's services kept from traffic. */
  #withdrawals = 0;

  constructor(node: NodeContext, { record, job }: StoredAllocation) {
    const { assignment } = record;
    this.node = node;
    this.log = node.world.log.child({ allocation: assignment.ID });
    this.folder = node.host.disk.folderOf(assignment.ID);
    this.remains = new Remains(this, record.collection, () => this.#publish());
    this.tokens = new Tokens(this, record.tokens ?? [], () => this.#publish());
    this.#assigned = { assignment, job };
    this.#health = new HealthWatch(this, record.verdict);
    this.#isDismissed = record.dismissed ?? false;
    this.#isCutOff = record.cutOff ?? false;
    this.network = record.network;
    this.tasks = this.group.Tasks.map(({ Name }) => new TaskRunner(this, Name, lookUp(record.tasks, Name)));
    this.#roll = this.group.Tasks.some(hasRollingTemplates) ? new Roll(this, record.roll) : undefined;
    if (record.ended) this.ended.set();
    if (record.checks) this.services = new AllocationServices(this, record.checks);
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

  /** One that is stopped goes on serving while it stands in for its successor. */
  get isServing(): boolean {
    const hasTasksUp = (): boolean =>
      this.tasks.some(({ task, isRunning }) => isRunning && phaseOf(task) !== "poststop");
    return this.#withdrawals === 0 && (!this.stopping.isSet || hasTasksUp());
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

  /** Reports again if the servers have another status, or other revisions. */
  correct({ ClientStatus, Services, Roll: roll }: Assignment): void {
    if (this.#reported && reportOf(this.#reported).ClientStatus !== ClientStatus) this.reportAgain();
    if (!this.services && !this.#roll) return;
    this.services?.native.hear(Services?.Revision ?? 0);
    this.#roll?.revisions.hear(roll?.Revision ?? 0);
    this.#publish();
  }

  reportAgain(): void {
    if (this.#reported) this.#report(this.#reported, this.#numbered);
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
      await withScope(signal, async (scope) => {
        this.scope = scope;
        this.#health.start();
        this.taskChanged();
        scope.spawn("stop", (whileRunning) => this.#stopInOrder(whileRunning));
        // The group's services can be looked up by the time that its first task starts.
        if (this.group.Services.length > 0 && !this.tasks.some(hasBegun))
          await this.services?.settled(scope.signal);
        for (const task of this.tasks) scope.spawn(task.name, (attached) => task.run(attached));
        while (this.tasks.some((task) => !task.ended.isSet))
          for (const task of this.tasks) await task.ended.wait(scope.signal);
        scope.close();
      });
    } finally {
      this.#health.stop();
      this.#roll?.stop();
    }
    signal.throwIfAborted();
    await tearDown(allocationHooks, this, this.log);
    this.ended.set();
    this.#publish();
  }

  /** Does work that the group's traffic must be kept from, such as a restart of all its tasks. */
  async outOfService(
    { isDelayed }: { isDelayed: boolean },
    work: () => Promise<unknown>,
    signal: AbortSignal,
  ): Promise<void> {
    try {
      await this.#withdraw({ isDelayed }, signal);
      await work();
    } finally {
      this.#withdrawals--;
      if (this.services) this.taskChanged();
    }
  }

  restartUnhealthy(cause: events.Happening): void {
    this.scope?.spawn("restart", (signal) => {
      const restart = (): Promise<unknown> => {
        const running = this.stopping.isSet ? [] : this.tasks.filter(({ isUndisturbed }) => isUndisturbed);
        for (const task of running) task.restart(cause, { isFailure: true });
        return Promise.all(running.map((task) => task.cameBack(signal)));
      };
      return this.outOfService({ isDelayed: true }, restart, signal);
    });
  }

  /** Runs a task that has finished once more. Only while another keeps the allocation going. */
  revive(task: TaskRunner, cause: events.Happening): void {
    task.revive(cause);
    present(this.scope, "a task has ended only in an allocation that runs").spawn(task.name, (attached) =>
      task.run(attached),
    );
  }

  awaitPhase(task: Task, signal: AbortSignal): Promise<void> {
    return this.#tasksChanged.until(() => mayStart(task, this.tasks), signal);
  }

  taskChanged(): void {
    if (!this.services && (this.assignment.Services || hasServices(this.group)))
      this.services = new AllocationServices(this);
    this.services?.review();
    if (!this.#isDismissed) this.#health.judge();
    this.#roll?.review();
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

  /** Takes the group's services out of the catalogue, and gives their traffic the group's delay to end. */
  async #withdraw({ isDelayed }: { isDelayed: boolean }, signal: AbortSignal): Promise<void> {
    const { Services, ShutdownDelay } = this.group;
    this.#withdrawals++;
    if (Services.length > 0) {
      this.taskChanged();
      await this.services?.settled(signal);
    }
    if (!isDelayed || !ShutdownDelay) return;
    await this.hurried.interrupts(signal, (patient) =>
      sleep(this.node.world.clock, toMillis(ShutdownDelay), patient),
    );
  }

  async #stopInOrder(signal: AbortSignal): Promise<void> {
    await this.stopping.wait(signal);
    for (const fetched of this.#awaited)
      await this.hurried.interrupts(signal, (patient) => fetched.wait(patient));
    await this.#withdraw({ isDelayed: true }, signal);
    for (const wave of stoppingOrder(this.tasks)) {
      for (const task of wave) task.stop();
      for (const task of wave) await task.ended.wait(signal);
    }
  }

  #stopDependants(): void {
    const cause = this.stopping.isSet ? undefined : reasonToStop(this.tasks);
    if (!cause) return;
    this.stop();
    for (const task of stoppingOrder(this.tasks).flat())
      if (!task.isDead && !task.record.state.Failed) task.note(cause);
  }

  #publish(): void {
    const { verdict } = this.#health;
    const { collection } = this.remains;
    const tokens = this.ended.isSet ? [] : this.tokens.held;
    const native = this.ended.isSet ? undefined : this.services?.native;
    const record: AllocationRecord = {
      assignment: this.assignment,
      tasks: Object.fromEntries(this.tasks.map((task) => [task.name, task.record])),
      ...(this.network && { network: this.network }),
      ...(tokens.length > 0 && { tokens }),
      ...(native && { checks: native.healths }),
      ...(this.#roll && { roll: this.#roll.record }),
      ...(verdict && { verdict }),
      ...(this.#isDismissed && { dismissed: true }),
      ...(this.#isCutOff && { cutOff: true }),
      ...(collection && { collection }),
      ended: this.ended.isSet,
    };
    this.node.store.put({ record, job: this.job });
    // The last task's death is reported together with the end of the teardown. Its services cannot wait for that.
    const told = !record.ended && this.tasks.every((task) => task.isDead) ? this.#reported : record;
    const [Services, roll] = [native?.listing, this.#roll?.report];
    const isRevised = Services !== this.#numbered.Services || roll !== this.#numbered.Roll;
    if (told && (!this.#reported || isNews(told, this.#reported) || isRevised))
      this.#report(told, { ...(Services && { Services }), ...(roll && { Roll: roll }) });
  }

  #report(record: AllocationRecord, numbered: NumberedParts): void {
    this.#reported = record;
    this.#numbered = numbered;
    this.node.report(Object.assign(reportOf(record), numbered));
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
