// A job's summary and status follow from what an entry did to its allocations and evaluations.
import { type Dictionary, groupBy, lookUp } from "@drover/base";
import {
  type Allocation,
  type ClientStatus,
  type GroupSummary,
  isEqual,
  isParent,
  isSettled,
  type Job,
  jobKey,
  type JobSummary,
  refTo,
} from "@drover/model";
import type { Transaction } from "../commands/command.js";
import { versionOf } from "../jobs.js";
import type { Change } from "../tables/table.js";
import { isWaiting } from "../tables/tables.js";
import { countChildren } from "./children.js";

const COUNTED_AS = {
  pending: "Starting",
  running: "Running",
  complete: "Complete",
  failed: "Failed",
  lost: "Lost",
  unknown: "Unknown",
} as const satisfies Record<ClientStatus, keyof GroupSummary>;

const EMPTY: GroupSummary = {
  Queued: 0,
  Starting: 0,
  Running: 0,
  Complete: 0,
  Failed: 0,
  Lost: 0,
  Unknown: 0,
};

export function trackJobs(tx: Transaction): void {
  const moves = groupBy(
    tx.allocations.changes.filter(
      ({ before, after }) => after && before?.ClientStatus !== after.ClientStatus,
    ),
    ({ after }) => jobKey(after as Allocation),
  );
  const evaluated = tx.evaluations.changes.flatMap(({ before, after }) =>
    after ? jobKey(after) : before && !isSettled(before) ? jobKey(before) : [],
  );
  for (const key of new Set([...moves.keys(), ...evaluated])) trackJob(tx, key, moves.get(key));
}

export function trackJob(tx: Transaction, key: string, moves: readonly Change<Allocation>[] = []): void {
  const head = tx.jobs.get(key);
  if (!head) return;
  const job = versionOf(tx, head);
  const [blocked] = tx.evaluations.by("blockedForJob", key);
  const queued = blocked?.QueuedAllocations ?? {};
  const { Summary } = summarise(tx, job, moves, queued);

  // These wait for launches or for nodes, and so are not over when nothing runs.
  const isStanding = !job.Stop && !head.Wait && (isParent(job) || job.Type === "system");
  const isLive =
    isStanding || Object.values(Summary).some((group) => group.Starting + group.Running + group.Unknown > 0);
  const isAwaited = head.Wait ? isWaiting(head) : !job.Stop && tx.evaluations.count("openForJob", key) > 0;
  const Status = isLive ? "running" : isAwaited ? "pending" : "dead";
  if (Status !== head.Status) tx.jobs.put({ ...head, Status, ModifyIndex: tx.index });
}

/** Counts afresh, and so forgets the allocations and children that have been collected. */
export function recount(tx: Transaction, key: string): void {
  const summary = tx.summaries.get(key);
  if (summary) tx.summaries.delete(summary);
  trackJob(
    tx,
    key,
    tx.allocations.by("job", key).map((after) => ({ before: undefined, after })),
  );
}

/** One that the job no longer has may still have allocations. */
function groupsOf(job: Job, moves: readonly Change<Allocation>[]): Set<string> {
  return new Set(
    moves.flatMap(({ after }) => (after?.JobCreateIndex === job.CreateIndex ? after.TaskGroup : [])),
  );
}

function summarise(
  tx: Transaction,
  job: Job,
  moves: readonly Change<Allocation>[],
  queued: Dictionary<number>,
): JobSummary {
  const ref = refTo(job);
  const known = tx.summaries.get(jobKey(ref));
  const names = [
    ...(known ? Object.keys(known.Summary) : groupsOf(job, moves)),
    ...job.TaskGroups.map(({ Name }) => Name),
  ];
  const groups = new Map(
    names.map((name) => [
      name,
      { ...(lookUp(known?.Summary, name) ?? EMPTY), Queued: lookUp(queued, name) ?? 0 },
    ]),
  );
  const count = (allocation: Allocation | undefined, step: number): void => {
    const group = allocation?.JobCreateIndex === job.CreateIndex && groups.get(allocation.TaskGroup);
    if (group) group[COUNTED_AS[allocation.ClientStatus]] += step;
  };
  for (const { before, after } of moves) {
    count(before, -1);
    count(after, 1);
  }

  const Summary = Object.fromEntries(groups);
  if (known && isEqual(known.Summary, Summary)) return known;
  const { Namespace, JobID, JobCreateIndex } = ref;
  const own = { Namespace, JobID, Summary, CreateIndex: JobCreateIndex, ModifyIndex: tx.index };
  const summary = isParent(job) ? { Children: known?.Children ?? countChildren(tx, ref), ...own } : own;
  tx.summaries.put(summary);
  return summary;
}
