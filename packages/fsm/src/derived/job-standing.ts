// A job's summary and status follow from what an entry did to its allocations and evaluations.
import { type Dictionary, groupBy, lookUp } from "@drover/base";
import {
  type Allocation,
  type ClientStatus,
  type GroupSummary,
  isEqual,
  jobKey,
  type JobSummary,
} from "@drover/model";
import type { Transaction } from "../commands/command.js";
import { versionOf } from "../jobs.js";
import type { Change } from "../tables/table.js";
import type { JobHead } from "../tables/tables.js";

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
  const evaluated = tx.evaluations.changes.flatMap(({ after }) => (after ? jobKey(after) : []));
  for (const key of new Set([...moves.keys(), ...evaluated])) {
    const head = tx.jobs.get(key);
    if (!head) continue;
    const open = tx.evaluations.by("openForJob", key);
    const queued = open.find(({ Status }) => Status === "blocked")?.QueuedAllocations ?? {};
    const { Summary } = summarise(tx, head, moves.get(key) ?? [], queued);

    const isLive = Object.values(Summary).some((group) => group.Starting + group.Running + group.Unknown > 0);
    const Status = isLive ? "running" : open.length > 0 && !versionOf(tx, head).Stop ? "pending" : "dead";
    if (Status !== head.Status) tx.jobs.put({ ...head, Status, ModifyIndex: tx.index });
  }
}

function summarise(
  tx: Transaction,
  head: JobHead,
  moves: readonly Change<Allocation>[],
  queued: Dictionary<number>,
): JobSummary {
  const known = tx.summaries.get(jobKey(head));
  const names = [
    ...Object.keys(known?.Summary ?? {}),
    ...versionOf(tx, head).TaskGroups.map(({ Name }) => Name),
  ];
  const groups = new Map(
    names.map((name) => [
      name,
      { ...(lookUp(known?.Summary, name) ?? EMPTY), Queued: lookUp(queued, name) ?? 0 },
    ]),
  );
  const count = (allocation: Allocation | undefined, step: number): void => {
    const group = allocation?.JobCreateIndex === head.JobCreateIndex && groups.get(allocation.TaskGroup);
    if (group) group[COUNTED_AS[allocation.ClientStatus]] += step;
  };
  for (const { before, after } of moves) {
    count(before, -1);
    count(after, 1);
  }

  const Summary = Object.fromEntries(groups);
  if (known && isEqual(known.Summary, Summary)) return known;
  const { Namespace, JobID, JobCreateIndex } = head;
  const summary = { Namespace, JobID, Summary, CreateIndex: JobCreateIndex, ModifyIndex: tx.index };
  tx.summaries.put(summary);
  return summary;
}
