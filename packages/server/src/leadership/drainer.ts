// Carries out what the drain core decides, whenever a draining node, or a job with work on one, changes.
import { between, breathe, type Cancel, Notifier, toMillis } from "@drover/base";
import { type Changes, yetToLeave } from "@drover/fsm";
import { type Allocation, jobKey, type JobRef, type Node } from "@drover/model";
import { paceMigrations, surveyDrain } from "@drover/scheduler";
import type { Term } from "./commit.js";

const MOST_EVICTIONS_PER_ENTRY = 500;

export class Drainer {
  readonly #term: Term;
  readonly #stirrings = new Notifier();
  /** By node. */
  readonly #deadlines = new Map<string, Cancel>();
  /** The jobs that have allocations waiting for their turn to leave, by key. */
  readonly #pacedJobs = new Map<string, JobRef>();
  readonly #drainingNodes = new Set<string>();
  readonly #stirredNodes = new Set<string>();
  readonly #stirredJobs = new Set<JobRef>();

  constructor(term: Term) {
    this.#term = term;
    for (const node of term.state.tables.nodes.scan()) this.#track(node.ID, node);
  }

  changed({ nodes, allocations, jobs, deployments, evaluations, volumeClaims }: Changes): void {
    for (const { before, after } of nodes) {
      const node = after ?? before;
      if (node) this.#track(node.ID, after);
      // Whether a node is heard from decides whether its allocations are up.
      if (before?.Status !== after?.Status)
        for (const job of this.#pacedJobs.values()) this.#stirredJobs.add(job);
    }
    if (this.#drainingNodes.size > 0) {
      for (const { after } of allocations)
        if (after && this.#drainingNodes.has(after.NodeID)) this.#stirredNodes.add(after.NodeID);
      for (const { before } of volumeClaims)
        if (before && this.#drainingNodes.has(before.NodeID)) this.#stirredNodes.add(before.NodeID);
      for (const { after } of [...allocations, ...jobs, ...deployments, ...evaluations]) {
        const job = after && this.#pacedJobs.get(jobKey(after));
        if (job) this.#stirredJobs.add(job);
      }
    }
    if (this.#isStirred()) this.#stirrings.notify();
  }

  /** One round at a time, so that each sees the marks of the last. What happens meanwhile is merged into the next. */
  async run(signal: AbortSignal): Promise<void> {
    try {
      for (;;) {
        await this.#stirrings.until(() => this.#isStirred(), signal);
        await breathe(this.#term.clock);
        signal.throwIfAborted();
        await this.#round();
      }
    } finally {
      for (const cancel of this.#deadlines.values()) cancel();
    }
  }

  async #round(): Promise<void> {
    const { commit } = this.#term;
    const { emptied, overdue, last } = this.#surveyNodes();
    await this.#evict(overdue, { AreOverdue: true });
    await this.#evict([...this.#paceJobs(), ...last], { AreOverdue: false });
    await Promise.all(emptied.map((NodeID) => commit("drain.complete", { NodeID })));
  }

  async #evict(allocations: readonly Allocation[], why: { AreOverdue: boolean }): Promise<void> {
    for (let from = 0; from < allocations.length; from += MOST_EVICTIONS_PER_ENTRY) {
      const batch = allocations.slice(from, from + MOST_EVICTIONS_PER_ENTRY);
      const AllocationIDs = batch.map(({ ID }) => ID);
      const WerePending = batch.filter(({ ClientStatus }) => ClientStatus === "pending").map(({ ID }) => ID);
      await this.#term.commit("drain.evict", { AllocationIDs, WerePending, ...why });
    }
  }

  #surveyNodes(): { emptied: string[]; overdue: Allocation[]; last: Allocation[] } {
    const { state, clock } = this.#term;
    const emptied: string[] = [];
    const overdue: (readonly Allocation[])[] = [];
    const last: (readonly Allocation[])[] = [];
    for (const id of takeAll(this.#stirredNodes)) {
      this.#deadlines.get(id)?.();
      this.#deadlines.delete(id);
      const node = state.tables.nodes.get(id);
      if (!node?.DrainStrategy) continue;
      const survey = surveyDrain(state.tables, node, node.DrainStrategy, clock.now());
      if (survey.next === "complete") emptied.push(id);
      else if (survey.next === "evict") overdue.push(survey.allocations);
      else if (survey.next === "evict-last") last.push(survey.allocations);
      else if (survey.until < Infinity) this.#stirAfter(id, toMillis(between(clock.now(), survey.until)));
    }
    return { emptied, overdue: overdue.flat(), last: last.flat() };
  }

  #paceJobs(): Allocation[] {
    return takeAll(this.#stirredJobs).flatMap((job) => {
      const { now, isOver } = paceMigrations(this.#term.state.tables, job);
      if (isOver) this.#pacedJobs.delete(jobKey(job));
      return now;
    });
  }

  /** `node` is undefined once it is purged. */
  #track(id: string, node: Node | undefined): void {
    const wasDraining = this.#drainingNodes.delete(id);
    if (wasDraining || node?.Drain) this.#stirredNodes.add(id);
    if (!node?.Drain) return;
    this.#drainingNodes.add(id);
    for (const allocation of yetToLeave(this.#term.state.tables, node)) this.#pace(allocation);
  }

  #pace({ Namespace, JobID }: JobRef): void {
    const job = this.#pacedJobs.get(jobKey({ Namespace, JobID })) ?? { Namespace, JobID };
    this.#pacedJobs.set(jobKey(job), job);
    this.#stirredJobs.add(job);
  }

  #stirAfter(nodeId: string, delayMs: number): void {
    const stir = (): void => {
      this.#stirredNodes.add(nodeId);
      this.#stirrings.notify();
    };
    this.#deadlines.set(nodeId, this.#term.clock.after(Math.ceil(delayMs), stir));
  }

  #isStirred(): boolean {
    return this.#stirredNodes.size + this.#stirredJobs.size > 0;
  }
}

function takeAll<T>(set: Set<T>): T[] {
  const all = [...set];
  set.clear();
  return all;
}
