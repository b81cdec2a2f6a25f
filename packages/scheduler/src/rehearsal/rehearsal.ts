// A cluster played out on a copy of its state. The commands and the scheduler are the real ones. It stands in for the
// leader's timing, and for clients, which here do at once what they are told and never fail.
import { fromTimestamp, groupBy, Heap, unixNanos } from "@drover/base";
import {
  type Changes,
  type CommandBody,
  type CommandResult,
  type CommandType,
  healthyCanaries,
  jobToSchedule,
  type Sandbox,
  type Tables,
} from "@drover/fsm";
import {
  type Allocation,
  type AllocationReport,
  awaitsPromotion,
  type Evaluation,
  isClientTerminal,
  isSettled,
  isSilent,
  isTerminal,
  jobKey,
  type JobRef,
  type SchedulerConfig,
} from "@drover/model";
import { hasGained } from "../deployments/steering.js";
import { NodeIndex } from "../placement/node-index.js";
import { Occupancy } from "../placement/occupancy.js";
import { type Brief, schedule } from "../plans/schedule.js";
import { whoMayFitAfter } from "../plans/wake-ups.js";

interface Ticket {
  readonly key: string;
  readonly priority: number;
  readonly turn: number;
}

export class Rehearsal {
  readonly config: SchedulerConfig;
  /** By ID, the allocations that have changed, as they were at first. New ones are undefined. */
  readonly originals = new Map<string, Allocation | undefined>();
  nodes: NodeIndex;
  readonly #sandbox: Sandbox;
  readonly #pristine: { readonly nodes: Occupancy; readonly index: number; readonly now: Sandbox["now"] };
  /** By job, the IDs of the evaluations that are due, oldest first. */
  readonly #due = new Map<string, Set<string>>();
  readonly #queue = new Heap<Ticket>((a, b) => b.priority - a.priority || a.turn - b.turn);
  readonly #delayed = new Heap<{ at: number; evaluation: Evaluation }>((a, b) => a.at - b.at);
  readonly #unheard = new Set<string>();
  readonly #gainers = new Set<string>();
  #turns = 0;

  constructor(sandbox: Sandbox, config: SchedulerConfig) {
    this.config = config;
    this.#sandbox = sandbox;
    this.#pristine = { nodes: new Occupancy(sandbox.tables), index: sandbox.index, now: sandbox.now };
    this.nodes = new NodeIndex(sandbox.tables, this.#pristine.nodes);
    this.#resume();
  }

  get tables(): Tables {
    return this.#sandbox.tables;
  }

  get now(): Sandbox["now"] {
    return this.#sandbox.now;
  }

  run<T extends CommandType>(type: T, body: CommandBody<T>): CommandResult<T> {
    const { result, changes } = this.#sandbox.run(type, body);
    this.nodes.changed(changes);
    this.#note(changes);
    return result;
  }

  briefFor({ Namespace, JobID }: JobRef, evaluationIds: Brief["evaluationIds"]): Brief {
    const { tables, index, now } = this.#sandbox;
    const ref = { Namespace, JobID };
    const { nodes, config } = this;
    return { job: jobToSchedule(tables, ref), evaluationIds, tables, index, nodes, config, now, ...ref };
  }

  /** Has their clients report on these too, although nothing has changed for them. */
  hearFrom(allocations: readonly Allocation[]): void {
    for (const { ID } of allocations) this.#unheard.add(ID);
  }

  /** Has the waits that these are in run out too, although they began before. */
  outwait(allocations: readonly Allocation[]): void {
    for (const id of new Set(allocations.map(({ FollowupEvalID }) => FollowupEvalID))) {
      const evaluation = this.tables.evaluations.get(id);
      if (evaluation?.Status === "pending") this.#admit(evaluation);
    }
  }

  /** Goes on until nothing more would happen. Waits that it has itself begun, such as `lost_after`, are skipped. */
  *settle(): Generator<void, void> {
    for (;;) {
      if (this.#queue.size > 0) yield* this.#serveNext();
      else if (this.#unheard.size > 0) this.#hearClients();
      else if (this.#gainers.size > 0) this.#advanceDeployments();
      else if (!this.#passTime()) return;
      yield;
    }
  }

  /** Once it has settled: back to the state that it was copied from. */
  rewind(): void {
    this.#sandbox.rewind();
    this.#sandbox.now = this.#pristine.now;
    this.originals.clear();
    this.nodes = new NodeIndex(this.tables, this.#pristine.nodes);
    this.#resume();
  }

  #resume(): void {
    const pending = this.tables.evaluations.by("openStatus", "pending").filter(({ WaitUntil }) => !WaitUntil);
    for (const evaluation of pending.sort((a, b) => a.CreateIndex - b.CreateIndex)) this.#enqueue(evaluation);
  }

  #note(changes: Changes): void {
    for (const { before, after } of changes.evaluations) {
      if (!before && after?.Status === "pending") this.#admit(after);
    }
    for (const { before, after } of changes.allocations) {
      if (!after) continue;
      if (!this.originals.has(after.ID)) this.originals.set(after.ID, before);
      if (after.AllocModifyIndex !== before?.AllocModifyIndex) this.#unheard.add(after.ID);
    }
    for (const { before, after } of changes.deployments)
      if (after && hasGained(before, after)) this.#gainers.add(after.ID);
    const mayFit = whoMayFitAfter(changes);
    if (mayFit)
      for (const blocked of this.tables.evaluations.by("openStatus", "blocked"))
        if (mayFit(blocked)) this.#enqueue(blocked);
  }

  #admit(evaluation: Evaluation): void {
    if (evaluation.WaitUntil) this.#delayed.push({ at: fromTimestamp(evaluation.WaitUntil), evaluation });
    else this.#enqueue(evaluation);
  }

  #enqueue({ ID, Priority: priority, ...job }: Evaluation): void {
    const key = jobKey(job);
    const due = this.#due.get(key);
    if (!due) this.#queue.push({ key, priority, turn: this.#turns++ });
    this.#due.set(key, (due ?? new Set<string>()).add(ID));
  }

  *#serveNext(): Generator<void, void> {
    const key = this.#queue.pop()?.key ?? "";
    const [newest, ...older] = [...(this.#due.get(key) ?? [])]
      .flatMap((id) => this.tables.evaluations.get(id) ?? [])
      .filter((one) => !isSettled(one))
      .sort((a, b) => b.CreateIndex - a.CreateIndex);
    this.#due.delete(key);
    if (!newest) return;
    const { parts } = yield* schedule(this.briefFor(newest, [newest.ID, ...older.map(({ ID }) => ID)]));
    for (const part of parts) this.run("plan.apply", part);
  }

  #hearClients(): void {
    const { allocations, nodes } = this.tables;
    const heard = [...this.#unheard].flatMap((id) => allocations.get(id) ?? []);
    this.#unheard.clear();
    const Nodes = [...groupBy(heard, ({ NodeID }) => NodeID)]
      .filter(([id]) => !isSilent(nodes.get(id) ?? { Status: "down" }))
      .map(([NodeID, own]) => ({
        NodeID,
        Allocations: own.filter((one) => !isClientTerminal(one)).map(obeying),
      }));
    this.run("allocation.reportAll", { Nodes });
  }

  /** It promotes only the canaries of deployments that it has itself begun. */
  #advanceDeployments(): void {
    const gainers = [...this.#gainers].flatMap((id) => this.tables.deployments.get(id) ?? []);
    this.#gainers.clear();
    for (const { ID: DeploymentID, Status, CreateIndex, TaskGroups } of gainers) {
      if (Status !== "running") continue;
      const canarying = Object.values(TaskGroups).filter(awaitsPromotion);
      const isReady = canarying.every(
        (group) => healthyCanaries(this.tables, group) >= group.DesiredCanaries,
      );
      if (canarying.length > 0 && isReady && CreateIndex > this.#pristine.index)
        this.run("deployment.promote", { DeploymentID, CheckIndex: null, Groups: null });
      else this.run("deployment.advance", { DeploymentID, Reschedule: [] });
    }
  }

  #passTime(): boolean {
    const next = this.#delayed.pop();
    if (!next) return false;
    this.#sandbox.now = unixNanos(Math.max(this.#sandbox.now, next.at));
    this.#enqueue(next.evaluation);
    return true;
  }
}

function obeying(allocation: Allocation): AllocationReport {
  const { ID, TaskStates, DeploymentID } = allocation;
  const report = { ID, TaskStates, DeploymentID, ClientDescription: "" };
  return isTerminal(allocation)
    ? { ClientStatus: "complete", ...report }
    : { ClientStatus: "running", Healthy: true, ...report };
}
