// Every allocation that this node holds, from its assignment until the servers forget it.
import { DroverError, nanos, present, quote, type Scope, toMillis } from "@drover/base";
import { type Assignment, isClientTerminal, isSticky, jobKey, runsPlugins } from "@drover/model";
import { Latch } from "../latch.js";
import type { Assigned, Assignments } from "../session/assignments.js";
import type { StoredAllocation } from "../store/client-store.js";
import { AllocationRunner } from "./allocation-runner.js";
import { Collector } from "./collector.js";
import type { NodeContext } from "./context.js";
import type { GarbageLimits } from "./garbage.js";

export class Allocations {
  readonly collector: Collector;
  readonly #node: NodeContext;
  readonly #runners = new Map<string, AllocationRunner>();
  /** Those that are being removed, and whether the servers have listed them again since. */
  readonly #leaving = new Map<string, { recalled: boolean }>();
  #scope: Scope | undefined;

  constructor(node: NodeContext, limits: GarbageLimits) {
    this.#node = node;
    const staying = (): AllocationRunner[] =>
      [...this.#runners.values()].filter(({ assignment }) => !this.#leaving.has(assignment.ID));
    this.collector = new Collector(node, limits, staying);
  }

  get size(): number {
    return this.#runners.size;
  }

  get runners(): Iterable<AllocationRunner> {
    return this.#runners.values();
  }

  /** The longest that any may take from being told to stop until its tasks are gone. */
  get longestStopMs(): number {
    const stopTimeOf = ({ group: { ShutdownDelay, Tasks } }: AllocationRunner): number =>
      Tasks.reduce<number>(
        (sum, task) => sum + task.ShutdownDelay + Math.min(task.KillTimeout, this.#node.maxKillTimeout),
        ShutdownDelay ?? 0,
      );
    const live = [...this.#runners.values()].filter(({ ended }) => !ended.isSet);
    return toMillis(nanos(Math.max(0, ...live.map(stopTimeOf))));
  }

  has(id: string): boolean {
    return this.#runners.has(id);
  }

  /** Whether a run is one that some task here has started, and has not finished with. */
  hasRun(runId: string): boolean {
    return [...this.#runners.values()].some(({ tasks }) =>
      tasks.some(({ record }) => record.run?.id === runId || record.spentRun?.id === runId),
    );
  }

  /** For a request that names one. */
  find(id: string): AllocationRunner {
    const runner = this.#runners.get(id);
    if (!runner) throw new DroverError("not-found", `Unknown allocation ${quote(id)}`);
    return runner;
  }

  /** For a request that needs its folder. */
  findKept(id: string): AllocationRunner {
    const runner = this.find(id);
    runner.remains.requireKept();
    return runner;
  }

  /** Comes first: takes charge of what an earlier agent left. All runners live in `scope`. */
  resume(scope: Scope, found: readonly StoredAllocation[]): void {
    this.#scope = scope;
    this.#launch(found.map((stored) => this.#add(stored)));
    scope.spawn("garbage", (signal) => this.collector.run(signal));
  }

  apply({ asOf, full, changed, removed }: Assignments): void {
    const { store } = this.#node;
    // Servers that have gone back to a backup have lost what they were told since.
    if (asOf.Epoch !== store.seen.Epoch) for (const runner of this.#runners.values()) runner.reportAgain();
    store.seen = asOf;
    const added: AllocationRunner[] = [];
    for (const assigned of changed) {
      const { assignment, job } = assigned;
      // One that ended without this agent's knowing is not run, nor reported over what the servers have.
      if (!this.#runners.has(assignment.ID) && !isClientTerminal(assignment))
        added.push(this.#add({ record: { assignment, tasks: {}, ended: false }, job }));
      this.#update(assigned, full);
    }
    const listed = new Set(changed.map(({ assignment }) => assignment.ID));
    for (const id of full ? this.#runners.keys() : removed) if (!listed.has(id)) this.#forget(id);
    // Last, so that they wait for those that this same update stops.
    this.#launch(added);
  }

  async stopAll(signal: AbortSignal): Promise<void> {
    const runners = [...this.#runners.values()];
    // The others need CSI plugins to unmount.
    for (const wave of [runners.filter(({ job }) => !runsPlugins(job)), runners]) {
      for (const runner of wave) runner.stop();
      for (const runner of wave) await runner.ended.wait(signal);
    }
  }

  #add(stored: StoredAllocation): AllocationRunner {
    const runner = new AllocationRunner(this.#node, stored);
    this.#runners.set(runner.assignment.ID, runner);
    return runner;
  }

  #update(assigned: Assigned, full: boolean): void {
    const { assignment } = assigned;
    const runner = this.#runners.get(assignment.ID);
    const leaving = this.#leaving.get(assignment.ID);
    if (leaving) leaving.recalled = true;
    runner?.update(assigned);
    if (full && !isClientTerminal(assignment)) runner?.correct(assignment);
  }

  /**
   * The servers count what a stopping allocation holds as free to its own job, to one that preempts it, and to any
   * job once they take it for ended or have forgotten it. A new one waits for those whose room it may have been given.
   */
  #launch(runners: readonly AllocationRunner[]): void {
    if (runners.length === 0) return;
    const stopping = [...this.#runners.values()].filter(
      (runner) => runner.stopping.isSet && !runner.ended.isSet,
    );
    const room = this.#makeRoom(runners);
    for (const runner of runners) {
      const previous = this.#runners.get(runner.assignment.PreviousAllocation);
      const inTheWay = stopping.filter(
        ({ assignment }) =>
          jobKey(assignment) === jobKey(runner.assignment) ||
          runner.assignment.PreemptedAllocations.includes(assignment.ID) ||
          isClientTerminal(assignment) ||
          this.#leaving.has(assignment.ID),
      );
      for (const old of inTheWay) if (isUpdatedTo(old.assignment, runner.assignment)) old.standInFor(runner);
      const prerequisites = { previous, inTheWay: inTheWay.map(({ ended }) => ended), room };
      this.#spawn("allocation", (signal) => runner.run(prerequisites, signal));
    }
  }

  #makeRoom(newcomers: readonly AllocationRunner[]): Latch {
    const room = new Latch();
    this.#spawn("room", async (signal) => {
      await this.collector.makeRoom(signal);
      // A folder is inherited whole or not at all.
      for (const { assignment, group } of newcomers)
        if (isSticky(group)) await this.#runners.get(assignment.PreviousAllocation)?.remains.settled();
      room.set();
    });
    return room;
  }

  #spawn(name: string, work: (signal: AbortSignal) => Promise<void>): void {
    present(this.#scope, "allocations are resumed before any is assigned").spawn(name, work);
  }

  #forget(id: string): void {
    const runner = this.#runners.get(id);
    if (!runner) return;
    const underWay = this.#leaving.has(id);
    this.#leaving.set(id, { recalled: false });
    if (underWay) return;
    runner.dismiss();
    this.#spawn("removal", async (signal) => {
      try {
        await runner.ended.wait(signal);
        await runner.remains.settled();
        await runner.folder.remove();
        if (this.#leaving.get(id)?.recalled) return;
        this.#runners.delete(id);
        this.#node.store.remove(id);
      } catch (err) {
        signal.throwIfAborted();
        // Its record stays, so the next full list tries again.
        runner.log.warn({ err }, "cannot remove the allocation's folder");
      } finally {
        this.#leaving.delete(id);
      }
    });
  }
}

/** One that the servers take for ended has been replaced already, and must not linger. */
function isUpdatedTo(old: Assignment, next: Assignment): boolean {
  return jobKey(old) === jobKey(next) && old.JobVersion !== next.JobVersion && !isClientTerminal(old);
}
