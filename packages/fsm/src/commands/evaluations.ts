import type { Timestamp } from "@drover/base";
import {
  type Evaluation,
  type EvaluationTrigger,
  isParent,
  isSettled,
  type Job,
  jobKey,
  type JobRef,
  type Outcome,
  refTo,
} from "@drover/model";
import { currentJob, followsNodes } from "../jobs.js";
import type { Transaction } from "./command.js";

interface Failure {
  /** Of one job. */
  readonly IDs: readonly string[];
  readonly Reason: string;
  readonly RetryAt: Timestamp;
}

interface Summons {
  readonly Jobs: readonly (JobRef & Pick<Evaluation, "NodeID" | "TriggeredBy">)[];
}

export const evaluationCommands = {
  /** Evaluates system jobs after nodes have changed. Each names one of the nodes that concern it. */
  "evaluation.followNodes"(tx: Transaction, { Jobs }: Summons): null {
    for (const { NodeID, TriggeredBy, ...job } of Jobs)
      if (followsNodes(tx, job)) evaluate(tx, job, TriggeredBy, { NodeID });
    return null;
  },

  "evaluation.fail"(tx: Transaction, { IDs, Reason, RetryAt }: Failure): null {
    const failed = openEvaluations(tx, IDs);
    const [first] = failed;
    if (!first) return null;
    const retry = evaluate(tx, first, "failed-follow-up", { PreviousEval: first.ID, WaitUntil: RetryAt });
    for (const evaluation of failed)
      update(tx, evaluation, { Status: "failed", StatusDescription: Reason, NextEval: retry.ID });
    return null;
  },
};

/** Makes a pending evaluation of a job, which may have been purged. */
export function evaluate(
  tx: Transaction,
  { Namespace, JobID }: JobRef,
  TriggeredBy: EvaluationTrigger,
  details: Partial<Evaluation> = {},
): Evaluation {
  const job = currentJob(tx, { Namespace, JobID });
  const evaluation: Evaluation = {
    ID: details.ID ?? tx.newId(),
    Namespace,
    JobID,
    Type: job?.Type ?? "service",
    Priority: job?.Priority ?? 50,
    TriggeredBy,
    JobModifyIndex: job?.JobModifyIndex ?? 0,
    NodeID: "",
    DeploymentID: "",
    Status: "pending",
    StatusDescription: "",
    PreviousEval: "",
    NextEval: "",
    BlockedEval: "",
    FailedTGAllocs: {},
    QueuedAllocations: {},
    SnapshotIndex: 0,
    CreateIndex: tx.index,
    ModifyIndex: tx.index,
    CreateTime: tx.now,
    ModifyTime: tx.now,
    ...details,
  };
  tx.evaluations.put(evaluation);
  return evaluation;
}

/** Gives the ID of the evaluation that follows a change to a job. A parent, which runs nothing, gets none. */
export function evaluateChange(tx: Transaction, job: Job, trigger: EvaluationTrigger, Priority = 0): string {
  return isParent(job) ? "" : evaluate(tx, refTo(job), trigger, { Priority: Priority || job.Priority }).ID;
}

/** Makes one evaluation for each job that any of `refs` belongs to. */
export function evaluateEach(
  tx: Transaction,
  refs: readonly JobRef[],
  trigger: EvaluationTrigger,
  details?: Partial<Evaluation>,
): Evaluation[] {
  if (refs.length === 0) return [];
  const jobs = new Map(refs.map((one) => [jobKey(one), one]));
  return [...jobs.values()].map((ref) => evaluate(tx, ref, trigger, details));
}

/** Ends the evaluations of one run. A job keeps one blocked evaluation for as long as anything waits for room. */
export function conclude(tx: Transaction, ran: Evaluation, outcome: Outcome): void {
  const { MergedEvalIDs, ...findings } = outcome;
  const ended = openEvaluations(tx, [ran.ID, ...MergedEvalIDs]);
  const open = tx.evaluations.by("openForJob", jobKey(ran));
  const blocked = open.find(({ Status }) => Status === "blocked");
  for (const timeout of needlessTimeouts(tx, ran, open).filter((one) => !ended.includes(one)))
    update(tx, timeout, { Status: "canceled", StatusDescription: "its allocations are no longer unknown" });

  let BlockedEval = "";
  if (Object.values(outcome.QueuedAllocations).some((count) => count > 0)) {
    if (blocked) update(tx, blocked, findings);
    BlockedEval = (blocked ?? block(tx, ran, findings)).ID;
  } else if (blocked && !ended.includes(blocked)) {
    update(tx, blocked, { Status: "canceled", StatusDescription: `evaluation "${ran.ID}" successful` });
  }
  for (const evaluation of ended) {
    if (evaluation.ID !== BlockedEval)
      update(tx, evaluation, { Status: "complete", BlockedEval, ...findings });
  }
}

/** Left to wait, they would keep a job that has finished pending for hours. */
function needlessTimeouts(tx: Transaction, job: JobRef, open: readonly Evaluation[]): Evaluation[] {
  const timeouts = open.filter(({ TriggeredBy }) => TriggeredBy === "max-disconnect-timeout");
  if (timeouts.length === 0) return [];
  const unknown = tx.allocations.by("job", jobKey(job)).filter((one) => one.ClientStatus === "unknown");
  const needed = new Set(unknown.map(({ FollowupEvalID }) => FollowupEvalID));
  return timeouts.filter(({ ID }) => !needed.has(ID));
}

function block(tx: Transaction, after: Evaluation, findings: Partial<Evaluation>): Evaluation {
  return evaluate(tx, after, "queued-allocs", {
    ...findings,
    Status: "blocked",
    StatusDescription: "created to place remaining allocations",
    Priority: after.Priority,
    PreviousEval: after.ID,
  });
}

function openEvaluations(tx: Transaction, ids: readonly string[]): Evaluation[] {
  return ids.flatMap((id) => tx.evaluations.get(id) ?? []).filter((evaluation) => !isSettled(evaluation));
}

function update(tx: Transaction, evaluation: Evaluation, changes: Partial<Evaluation>): void {
  tx.evaluations.put({ ...evaluation, ...changes, ModifyIndex: tx.index, ModifyTime: tx.now });
}
