// Lets jobs start once their dependencies hold and their turn has come. All that it keeps follows from the tables.
import { after, between, breathe, type Cancel, Notifier, toMillis, type UnixNanos } from "@drover/base";
import {
  type Changes,
  dependencyJudge,
  freePlaces,
  isWaiting,
  type JobHead,
  lineKey,
  versionOf,
  waitFrom,
} from "@drover/fsm";
import { type Dependency, isEqual, jobKey, type JobRef } from "@drover/model";
import type { Term } from "./commit.js";

const MOST_JOBS_PER_ENTRY = 500;
/** Timers do not notice the wall clock being set, or the machine being suspended. */
const LONGEST_WAIT_MS = 60_000;

export class Gatekeeper {
  readonly #term: Term;
  readonly #stirrings = new Notifier();
  /** By the key of a job: the keys of those that wait for it. */
  readonly #dependents = new Map<string, Set<string>>();
  /** By the key of a parent: the keys of its children that wait, in the order in which they came. */
  readonly #lines = new Map<string, Set<string>>();
  /** By the key of a job that waits for dependencies: what takes it out of `#dependents` and stops its timer. */
  readonly #watches = new Map<string, Cancel>();
  #stirredJobs = new Set<string>();
  #stirredLines = new Set<string>();

  constructor(term: Term) {
    this.#term = term;
    const waiting = [...term.state.tables.jobs.scan()].filter(isWaiting);
    for (const head of waiting.sort((a, b) => a.JobCreateIndex - b.JobCreateIndex)) this.#track(head, head);
  }

  changed({ jobs, deployments, allocations }: Changes): void {
    for (const { before, after: now } of jobs) {
      const head = now ?? before;
      if (head && (before?.Wait || now?.Wait)) this.#track(head, now);
      if (!head || this.#lines.size === 0) continue;
      // A child may have ended, or a parent have a new limit.
      for (const line of [lineKey(head), jobKey(head)])
        if (this.#lines.has(line)) this.#stirredLines.add(line);
    }
    if (this.#dependents.size > 0) {
      const rows = [...jobs, ...deployments, ...allocations].flatMap((one) => one.after ?? one.before ?? []);
      for (const key of new Set(rows.map(jobKey)))
        for (const dependent of this.#dependents.get(key) ?? []) this.#stirredJobs.add(dependent);
    }
    if (this.#isStirred()) this.#stirrings.notify();
  }

  /** One round at a time, so that each sees what the last has let in. */
  async run(signal: AbortSignal): Promise<void> {
    try {
      for (;;) {
        await this.#stirrings.until(() => this.#isStirred(), signal);
        await breathe(this.#term.clock);
        signal.throwIfAborted();
        await this.#commit("wait.review", this.#reviewDependencies());
        await this.#commit("wait.admit", this.#nextInLine());
      }
    } finally {
      for (const cancel of this.#watches.values()) cancel();
    }
  }

  async #commit(type: "wait.review" | "wait.admit", heads: readonly JobHead[]): Promise<void> {
    const refs = heads.map(({ Namespace, JobID }): JobRef => ({ Namespace, JobID }));
    for (let from = 0; from < refs.length; from += MOST_JOBS_PER_ENTRY)
      await this.#term.commit(type, { Jobs: refs.slice(from, from + MOST_JOBS_PER_ENTRY) });
  }

  /** Gives those whose waits are out of date, oldest first. */
  #reviewDependencies(): JobHead[] {
    const { state, clock } = this.#term;
    const { tables } = state;
    const [judge, now] = [dependencyJudge(tables), clock.now()];
    const keys = [...this.#stirredJobs];
    this.#stirredJobs = new Set();
    return keys
      .flatMap((key) => tables.jobs.get(key) ?? [])
      .filter(
        (head) =>
          head.Wait?.State === "dependencies" &&
          !isEqual(head.Wait, waitFrom(head.Wait.Since, tables, versionOf(tables, head), now, judge)),
      )
      .sort((a, b) => a.JobCreateIndex - b.JobCreateIndex);
  }

  /** None overtakes an earlier one, even if that still waits for a dependency. */
  #nextInLine(): JobHead[] {
    const { tables } = this.#term.state;
    const due: JobHead[] = [];
    for (const line of this.#stirredLines) {
      let taken = 0;
      for (const key of this.#lines.get(line) ?? []) {
        const head = tables.jobs.get(key);
        if (head?.Wait?.State !== "queued" || taken++ >= freePlaces(tables, versionOf(tables, head))) break;
        due.push(head);
      }
    }
    this.#stirredLines = new Set();
    return due;
  }

  /** `head` is undefined once the job is purged. */
  #track(job: JobHead, head: JobHead | undefined): void {
    const key = jobKey(job);
    if (job.ParentID !== "") {
      if (head && isWaiting(head)) file(this.#lines, lineKey(job), key);
      else strike(this.#lines, lineKey(job), key);
      this.#stirredLines.add(lineKey(job));
    }
    this.#watches.get(key)?.();
    this.#watches.delete(key);
    // A row that the same entry has replaced may name a version that is gone.
    if (head?.Wait?.State !== "dependencies" || head !== this.#term.state.tables.jobs.get(key)) return;
    this.#watches.set(key, this.#watch(head, head.Wait.Since));
    this.#stirredJobs.add(key);
  }

  #watch(head: JobHead, since: UnixNanos): Cancel {
    const { state, clock } = this.#term;
    const key = jobKey(head);
    const dependencies: readonly Dependency[] = versionOf(state.tables, head).DependsOn ?? [];
    const others = dependencies.map(({ Job: JobID }) => jobKey({ Namespace: head.Namespace, JobID }));
    const deadlines = dependencies.flatMap(({ Timeout }) => (Timeout > 0 ? after(since, Timeout) : []));
    let timer: Cancel | undefined;
    const arm = (): void => {
      const leftMs = deadlines.map((at) => toMillis(between(clock.now(), at))).filter((ms) => ms > 0);
      if (leftMs.length > 0) timer = clock.after(Math.ceil(Math.min(LONGEST_WAIT_MS, ...leftMs)), ring);
    };
    const ring = (): void => {
      arm();
      this.#stirredJobs.add(key);
      this.#stirrings.notify();
    };
    arm();
    for (const other of others) file(this.#dependents, other, key);
    return () => {
      timer?.();
      for (const other of others) strike(this.#dependents, other, key);
    };
  }

  #isStirred(): boolean {
    return this.#stirredJobs.size + this.#stirredLines.size > 0;
  }
}

function file(sets: Map<string, Set<string>>, under: string, key: string): void {
  sets.set(under, (sets.get(under) ?? new Set<string>()).add(key));
}

function strike(sets: Map<string, Set<string>>, under: string, key: string): void {
  const set = sets.get(under);
  if (set?.delete(key) && set.size === 0) sets.delete(under);
}
