// Has system jobs evaluated when nodes change. However many do, a job gets one evaluation a round, and none while
// the last still waits.
import { groupBy, Notifier, politely, sleep } from "@drover/base";
import { type Changes, type CommandBody, systemJobs } from "@drover/fsm";
import {
  type Allocation,
  groupOf,
  hasComeBack,
  hostVolumesOf,
  isClientTerminal,
  isZero,
  type Job,
  jobKey,
  type JobRef,
  jobVersionKey,
  type Node,
  refTo,
} from "@drover/model";
import { hasWorkOn, mayFreeVolumes } from "@drover/scheduler";
import type { Broker } from "./broker.js";
import type { Term } from "./commit.js";

const MOST_JOBS_PER_ENTRY = 500;
const CHECKS_BETWEEN_PAUSES = 20_000;
/** After a round that made evaluations, so that nodes which trickle in share the next. */
const REST_MS = 250;

type Summons = CommandBody<"evaluation.followNodes">["Jobs"][number];

interface Sighting {
  readonly node: Node;
  /** By job. */
  readonly allocations: ReadonlyMap<string, readonly Allocation[]>;
}

export class NodeWatcher {
  readonly #term: Term;
  readonly #broker: Pick<Broker, "leaseOn">;
  readonly #stirrings = new Notifier();
  #stirred: Set<string>;
  #haveVolumesChanged = false;

  constructor(term: Term, broker: Pick<Broker, "leaseOn">) {
    this.#term = term;
    this.#broker = broker;
    // The last leader may not have acted on all that it saw.
    this.#stirred = new Set([...term.state.tables.nodes.scan()].map(({ ID }) => ID));
  }

  changed(changes: Changes): void {
    for (const { after } of changes.nodes) if (after) this.#stirred.add(after.ID);
    for (const { before, after } of changes.allocations)
      if (
        before &&
        after &&
        !isClientTerminal(before) &&
        isClientTerminal(after) &&
        this.#hadHostVolume(after)
      )
        this.#stirred.add(after.NodeID);
    this.#haveVolumesChanged ||= mayFreeVolumes(changes);
    if (this.#stirred.size > 0 || this.#haveVolumesChanged) this.#stirrings.notify();
  }

  async run(signal: AbortSignal): Promise<void> {
    const { state, clock, commit } = this.#term;
    for (;;) {
      await this.#stirrings.until(() => this.#stirred.size > 0 || this.#haveVolumesChanged, signal);
      const isForAll = this.#haveVolumesChanged && systemJobs(state.tables).some(usesVolumes);
      const nodeIds = isForAll ? new Set([...state.tables.nodes.scan()].map(({ ID }) => ID)) : this.#stirred;
      this.#haveVolumesChanged = false;
      this.#stirred = new Set();
      const owed = await politely(clock, this.#review(nodeIds), signal);
      for (let from = 0; from < owed.length; from += MOST_JOBS_PER_ENTRY)
        await commit("evaluation.followNodes", { Jobs: owed.slice(from, from + MOST_JOBS_PER_ENTRY) });
      if (owed.length > 0 || isForAll) await sleep(clock, REST_MS, signal);
    }
  }

  *#review(nodeIds: ReadonlySet<string>): Generator<void, Summons[]> {
    const { tables } = this.#term.state;
    const jobs = systemJobs(tables);
    if (jobs.length === 0) return [];
    // A plan that is on its way was made for the nodes as they were, and does not show in the tables yet.
    const unsettled = new Set(jobs.filter((job) => this.#broker.leaseOn(refTo(job))));
    const judges = new Map(
      jobs.filter((job) => !this.#isAwaited(refTo(job))).map((job) => [job, hasWorkOn(job, tables)]),
    );
    let checks = 0;
    const owed: Summons[] = [];
    for (const nodeId of nodeIds) {
      const sighting = judges.size > 0 ? this.#sight(nodeId) : undefined;
      if (!sighting) continue;
      for (const [job, hasWork] of judges) {
        const own = sighting.allocations.get(jobKey(refTo(job))) ?? [];
        const hasReturned = own.some(hasComeBack);
        if (!hasReturned && !unsettled.has(job) && !hasWork(sighting.node, own)) continue;
        owed.push(summons(job, nodeId, hasReturned));
        judges.delete(job);
      }
      checks += judges.size + sighting.allocations.size;
      if (checks < CHECKS_BETWEEN_PAUSES) continue;
      checks = 0;
      yield;
    }
    return owed;
  }

  #hadHostVolume(allocation: Allocation): boolean {
    const version = this.#term.state.tables.jobVersions.peek(jobVersionKey(allocation));
    const group = version && groupOf(version, allocation.TaskGroup);
    return group !== undefined && hostVolumesOf(group).length > 0;
  }

  #sight(nodeId: string): Sighting | undefined {
    const { nodes, allocations } = this.#term.state.tables;
    const node = nodes.get(nodeId);
    return node && { node, allocations: groupBy(allocations.by("node", nodeId), jobKey) };
  }

  /** Whether an evaluation of ours has yet to be taken up, and so will see the nodes as they are now. */
  #isAwaited(job: JobRef): boolean {
    const leased: readonly string[] = this.#broker.leaseOn(job)?.evaluationIds ?? [];
    return this.#term.state.tables.evaluations
      .by("openForJob", jobKey(job))
      .some(
        ({ ID, TriggeredBy }) => ["node-update", "reconnect"].includes(TriggeredBy) && !leased.includes(ID),
      );
  }
}

function usesVolumes({ TaskGroups }: Job): boolean {
  return TaskGroups.some(({ Volumes }) => !isZero(Volumes));
}

function summons({ Namespace, ID: JobID }: Job, NodeID: string, hasReturned: boolean): Summons {
  return { Namespace, JobID, NodeID, TriggeredBy: hasReturned ? "reconnect" : "node-update" };
}
