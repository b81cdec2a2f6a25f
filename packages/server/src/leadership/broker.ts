// Hands out evaluations: one run per job at a time, which serves all of that job's that are due.
import {
  between,
  breathe,
  type Cancel,
  fromTimestamp,
  Heap,
  Notifier,
  Pace,
  sleep,
  present,
  toMillis,
  type World,
} from "@drover/base";
import type { Changes, Tables } from "@drover/fsm";
import { type Evaluation, jobKey, type JobRef } from "@drover/model";
import { whoMayFitAfter } from "@drover/scheduler";

/** Bounds the entry that ends them. */
const MOST_MERGED = 1000;
/** A steady trickle of evaluations is served in rounds, so that their plans share messages and syncs. */
const WAKINGS = { intervalMs: 100, burst: 64 };
/** A gap this long ends a trickle. */
const LULL_MS = 20;

export interface Lease extends JobRef {
  readonly token: string;
  /** Newest first. */
  readonly evaluationIds: readonly [string, ...string[]];
  /** Setbacks since the job last got a new evaluation. The holder counts them. */
  readonly setbacks: { conflicts: number; failures: number };
}

/** A job that has evaluations due. */
interface Backlog {
  readonly key: string;
  readonly due: Map<string, Evaluation>;
  readonly setbacks: Lease["setbacks"];
  /** Its place in the queue. An older one is void. */
  ticket: Ticket | undefined;
  lease: Lease | undefined;
  /** Whether room has appeared since the lease was taken, too late for its run to have seen it. */
  missedRoom: boolean;
}

interface Ticket {
  readonly backlog: Backlog;
  readonly priority: number;
  readonly turn: number;
}

/** Where the evaluations that are not settled stand. */
export interface Census {
  /** The first of each job that waits for a scheduler. */
  readonly ready: readonly Evaluation[];
  readonly leased: readonly Evaluation[];
  /** How many wait behind one of those, for the same job. */
  readonly behind: number;
  readonly delayed: number;
  readonly blocked: readonly Evaluation[];
}

export class Broker {
  readonly #world: World;
  readonly #isPaused: () => boolean;
  readonly #backlogs = new Map<string, Backlog>();
  readonly #leased = new Set<Backlog>();
  readonly #queue = new Heap<Ticket>((a, b) => b.priority - a.priority || a.turn - b.turn);
  readonly #arrivals = new Notifier();
  /** By job. */
  readonly #blocked = new Map<string, Evaluation>();
  readonly #delayed = new Map<string, Cancel>();
  #wakings = new Pace(WAKINGS);
  #turns = 0;

  constructor(world: World, { evaluations }: Tables, isPaused: () => boolean) {
    this.#isPaused = isPaused;
    this.#world = world;
    const open = [...evaluations.by("openStatus", "pending"), ...evaluations.by("openStatus", "blocked")];
    for (const evaluation of open.sort((a, b) => a.CreateIndex - b.CreateIndex)) this.#track(evaluation);
    // The last leader may not have acted on all that it saw.
    this.roomAppeared();
  }

  changed(changes: Changes): void {
    for (const { before, after } of changes.evaluations) {
      if (before && before.Status !== after?.Status) this.#forget(before);
      if (after) this.#track(after);
    }
    const mayFit = whoMayFitAfter(changes);
    if (mayFit) this.roomAppeared(mayFit);
    if (changes.schedulerConfig.length > 0) this.#arrivals.notify();
  }

  /** Gives blocked jobs another run. */
  roomAppeared(couldUseIt: (blocked: Evaluation) => boolean = () => true): void {
    for (const backlog of this.#leased) backlog.missedRoom = true;
    for (const evaluation of this.#blocked.values()) if (couldUseIt(evaluation)) this.#add(evaluation);
  }

  /** Gives one job another run, if it is blocked or is about to be. */
  roomAppearedFor(job: JobRef): void {
    const key = jobKey(job);
    const backlog = this.#backlogs.get(key);
    const blocked = this.#blocked.get(key);
    if (backlog?.lease) backlog.missedRoom = true;
    else if (blocked) this.#add(blocked);
  }

  async next(signal: AbortSignal): Promise<Lease> {
    for (;;) {
      while (this.#queue.size === 0 || this.#isPaused()) await this.#rest(signal);
      const ticket = present(this.#queue.pop(), "the queue has a job");
      const { backlog } = ticket;
      if (backlog.ticket !== ticket) continue;
      backlog.ticket = undefined;
      const [newest, ...older] = [...backlog.due.values()].sort((a, b) => b.CreateIndex - a.CreateIndex);
      if (!newest) {
        this.#backlogs.delete(backlog.key);
        continue;
      }
      const { Namespace, JobID, ID } = newest;
      const evaluationIds = [ID, ...older.slice(0, MOST_MERGED).map((one) => one.ID)] as const;
      backlog.lease = {
        Namespace,
        JobID,
        token: this.#world.random.uuid(),
        evaluationIds,
        setbacks: backlog.setbacks,
      };
      backlog.missedRoom = false;
      this.#leased.add(backlog);
      return backlog.lease;
    }
  }

  leaseOn(job: JobRef): Lease | undefined {
    return this.#backlogs.get(jobKey(job))?.lease;
  }

  /** Unless they were `served`, its evaluations are handed out again. */
  release(lease: Lease, served: boolean): void {
    const backlog = present(this.#backlogs.get(jobKey(lease)), "a lease keeps its backlog");
    this.#leased.delete(backlog);
    backlog.lease = undefined;
    if (served) for (const id of lease.evaluationIds) backlog.due.delete(id);
    const blocked = this.#blocked.get(backlog.key);
    if (blocked && backlog.missedRoom) backlog.due.set(blocked.ID, blocked);
    for (const { Priority } of backlog.due.values()) this.#enqueue(backlog, Priority);
    if (backlog.due.size === 0) this.#backlogs.delete(backlog.key);
  }

  census(): Census {
    const ready: Evaluation[] = [];
    const leased: Evaluation[] = [];
    let dueCount = 0;
    for (const { due, lease } of this.#backlogs.values()) {
      const [first] = due.values();
      if (lease) leased.push(...lease.evaluationIds.flatMap((id) => due.get(id) ?? []));
      else if (first) ready.push(first);
      dueCount += due.size;
    }
    const behind = dueCount - ready.length - leased.length;
    return { ready, leased, behind, delayed: this.#delayed.size, blocked: [...this.#blocked.values()] };
  }

  close(): void {
    for (const cancel of this.#delayed.values()) cancel();
  }

  async #rest(signal: AbortSignal): Promise<void> {
    const { clock } = this.#world;
    await this.#arrivals.next(signal);
    // Whoever made the evaluation gets an answer first.
    await breathe(clock);
    while (!this.#wakings.allows(clock.monotonicMs())) {
      const turnsBefore = this.#turns;
      await sleep(clock, LULL_MS, signal);
      if (this.#turns > turnsBefore) continue;
      // Nothing more is coming. If nothing came at all, the writer is waiting for each evaluation.
      if (this.#queue.size === 1) this.#wakings = new Pace(WAKINGS);
      return;
    }
  }

  #track(evaluation: Evaluation): void {
    const { ID, Status, WaitUntil } = evaluation;
    if (Status === "blocked") this.#blocked.set(jobKey(evaluation), evaluation);
    if (Status !== "pending") return;
    const { clock } = this.#world;
    const admit = (): void => {
      this.#delayed.delete(ID);
      Object.assign(this.#add(evaluation).setbacks, { conflicts: 0, failures: 0 });
    };
    if (WaitUntil === undefined) admit();
    else this.#delayed.set(ID, clock.after(toMillis(between(clock.now(), fromTimestamp(WaitUntil))), admit));
  }

  #forget(evaluation: Evaluation): void {
    const key = jobKey(evaluation);
    if (this.#blocked.get(key)?.ID === evaluation.ID) this.#blocked.delete(key);
    this.#backlogs.get(key)?.due.delete(evaluation.ID);
    this.#delayed.get(evaluation.ID)?.();
    this.#delayed.delete(evaluation.ID);
  }

  #add(evaluation: Evaluation): Backlog {
    const key = jobKey(evaluation);
    const backlog = this.#backlogs.get(key) ?? {
      key,
      due: new Map(),
      setbacks: { conflicts: 0, failures: 0 },
      ticket: undefined,
      lease: undefined,
      missedRoom: false,
    };
    this.#backlogs.set(key, backlog);
    backlog.due.set(evaluation.ID, evaluation);
    if (!backlog.lease) this.#enqueue(backlog, evaluation.Priority);
    return backlog;
  }

  #enqueue(backlog: Backlog, priority: number): void {
    if (backlog.ticket && backlog.ticket.priority >= priority) return;
    backlog.ticket = { backlog, priority, turn: this.#turns++ };
    this.#queue.push(backlog.ticket);
    this.#arrivals.notify();
  }
}
