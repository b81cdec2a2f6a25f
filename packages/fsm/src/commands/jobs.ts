import { DroverError, quote } from "@drover/base";
import {
  allowsRetries,
  awaitsReplacement,
  groupOf,
  isClientTerminal,
  isParent,
  type Job,
  jobKey,
  type JobRef,
  jobVersionKey,
  type JobVersionRef,
  refTo,
  type Submission,
} from "@drover/model";
import { requireAdmissible, requireHome } from "../admission.js";
import { withCountsOf, withResourcesOf } from "../counts.js";
import { trackJob } from "../derived/job-standing.js";
import { trackLaunches } from "../derived/launches.js";
import { trackScaling } from "../derived/scaling-policies.js";
import {
  currentJob,
  existingJob,
  KEPT_VERSIONS,
  nextVersion,
  sourceOf,
  versionOf,
  versionsOf,
} from "../jobs.js";
import type { JobHead, Tables } from "../tables/tables.js";
import { waitOnSubmission } from "../waits.js";
import { mark } from "./allocations.js";
import type { Transaction } from "./command.js";
import { evaluate, evaluateChange } from "./evaluations.js";
import { setWait } from "./waits.js";

interface Registration {
  /** Complete and checked, as JSON. */
  readonly Job: string;
  readonly Submission: Submission | null;
  /** The `JobModifyIndex` that the job must be at; 0 if it must not exist. */
  readonly CheckIndex: number | null;
  /** 0 takes the job's. */
  readonly EvalPriority: number;
  readonly PreserveCounts?: boolean;
  readonly PreserveResources?: boolean;
}

interface Stop extends JobRef {
  readonly Purge: boolean;
  readonly EvalPriority: number;
  readonly NoShutdownDelay?: boolean;
}

interface Reevaluation extends JobRef {
  /** Retries what has failed now, whatever delay or attempts are left. */
  readonly ForceReschedule: boolean;
}

export interface JobChange {
  readonly EvalID: string;
  readonly JobModifyIndex: number;
}

/** Throws what a registration would be refused for now. */
export function requireRegistrable(tables: Tables, spec: Job, checkIndex: number | null): void {
  requireAdmissible(tables, spec);
  if (checkIndex !== null) enforceIndex(currentJob(tables, refTo(spec)), checkIndex);
}

export const jobCommands = {
  "job.register"(
    tx: Transaction,
    { Job: json, Submission, CheckIndex, EvalPriority, PreserveCounts, PreserveResources }: Registration,
  ): JobChange {
    const spec = JSON.parse(json) as Job;
    requireRegistrable(tx, spec, CheckIndex);
    const current = currentJob(tx, refTo(spec));
    const sized = PreserveResources && current ? withResourcesOf(current, spec) : spec;
    const job = nextVersion(current, PreserveCounts && current ? withCountsOf(current, sized) : sized, tx);
    if (job !== current) store(tx, job, Submission);
    else waitAgain(tx, job, ({ Wait }) => Wait?.State === "expired");
    return {
      EvalID: evaluateChange(tx, job, "job-register", EvalPriority),
      JobModifyIndex: job.JobModifyIndex,
    };
  },

  "job.stop"(tx: Transaction, { Purge, EvalPriority, NoShutdownDelay, ...ref }: Stop): JobChange {
    const current = currentJob(tx, ref);
    if (!current) return { EvalID: "", JobModifyIndex: 0 };
    const job = nextVersion(current, { ...current, Stop: true }, tx);
    // The stopped version keeps the text, which is what `job start` submits again.
    if (job !== current) store(tx, job, sourceOf(tx, current));
    if (NoShutdownDelay) {
      for (const allocation of tx.allocations.by("job", jobKey(ref)))
        if (!isClientTerminal(allocation)) mark(tx, allocation, { NoShutdownDelay });
    }
    const EvalID = evaluateChange(tx, job, "job-deregister", EvalPriority);
    if (Purge) purge(tx, ref);
    return { EvalID, JobModifyIndex: job.JobModifyIndex };
  },

  "job.evaluate"(tx: Transaction, { ForceReschedule, ...ref }: Reevaluation): JobChange {
    const job = existingJob(tx, ref);
    if (isParent(job))
      throw new DroverError("invalid", `can't evaluate ${job.Periodic ? "periodic" : "parameterized"} job`);
    requireHome(tx, job);
    if (ForceReschedule && forceRetries(tx, job)) waitAgain(tx, job, ({ Status }) => Status === "dead");
    return { EvalID: evaluate(tx, ref, "job-register").ID, JobModifyIndex: job.JobModifyIndex };
  },
};

/** For a job that starts anew with no new version. */
function waitAgain(tx: Transaction, job: Job, isOver: (head: JobHead) => boolean): void {
  const head = tx.jobs.get(jobKey(refTo(job)));
  if (!head || !isOver(head)) return;
  const wait = waitOnSubmission(tx, job, tx.now);
  if (wait ?? head.Wait) setWait(tx, head, wait);
}

/** Tells whether there were any. */
function forceRetries(tx: Transaction, job: Job): boolean {
  const failed = tx.allocations
    .by("job", jobKey(refTo(job)))
    .filter((one) => awaitsReplacement(one) && allowsRetries(groupOf(job, one.TaskGroup)?.ReschedulePolicy));
  for (const allocation of failed) mark(tx, allocation, { ForceReschedule: true });
  return failed.length > 0;
}

export function enforceIndex(current: Job | undefined, expected: number): void {
  if ((current?.JobModifyIndex ?? 0) === expected) return;
  const conflict = `job exists with conflicting job modify index: ${current?.JobModifyIndex}`;
  const reason = !current ? "job does not exist" : expected === 0 ? "job already exists" : conflict;
  // Tools look for these words.
  throw new DroverError("conflict", `Enforcing job modify index ${expected}: ${reason}`, {
    hint: current && `Plan job ${quote(current.ID)} again, and pass the new -check-index.`,
  });
}

export function store(tx: Transaction, job: Job, Submission: Submission | null): void {
  const ref = refTo(job);
  const head = tx.jobs.get(jobKey(ref));
  const Wait = waitOnSubmission(tx, job, tx.now);
  const next = { Status: head?.Status ?? "pending", ParentID: job.ParentID, ModifyIndex: tx.index, ...ref };
  tx.jobVersions.put(job);
  tx.jobs.put(Wait ? { Wait, ...next } : next);
  if (Submission) tx.submissions.put({ Submission, ModifyIndex: tx.index, ...ref });
  trackScaling(tx, ref, job);
  if (isParent(job)) {
    trackLaunches(tx, head && versionOf(tx, head), job);
    trackJob(tx, jobKey(ref));
  }
  prune(tx, ref);
}

export function prune(tx: Transaction, head: JobVersionRef): void {
  if (head.JobVersion >= KEPT_VERSIONS) forgetHiddenVersions(tx, head);
}

/** Those of a purged job of the same name too. */
export function forgetHiddenVersions(tx: Transaction, ref: JobRef): void {
  const head = tx.jobs.get(jobKey(ref));
  const shown = new Set(head && versionsOf(tx, head));
  forgetVersions(tx, ref, (old) => !shown.has(old));
}

export function purge(tx: Transaction, ref: JobRef): void {
  const [head, summary] = [tx.jobs.get(jobKey(ref)), tx.summaries.get(jobKey(ref))];
  trackLaunches(tx, currentJob(tx, ref), undefined);
  if (head) tx.jobs.delete(head);
  if (summary) tx.summaries.delete(summary);
  trackScaling(tx, ref, undefined);
  forgetVersions(tx, ref, () => true);
}

/** A version stays while any allocation refers to it. */
function forgetVersions(tx: Transaction, ref: JobRef, isUnwanted: (version: Job) => boolean): void {
  for (const version of tx.jobVersions.by("job", jobKey(ref)).filter(isUnwanted)) {
    const key = jobVersionKey(refTo(version));
    const submission = tx.submissions.get(key);
    if (submission) tx.submissions.delete(submission);
    const isOfAnother = (one: JobVersionRef): boolean =>
      one.JobVersion !== version.Version || one.JobCreateIndex !== version.CreateIndex;
    if (tx.allocations.every("job", jobKey(ref), isOfAnother)) tx.jobVersions.delete(version);
  }
}
