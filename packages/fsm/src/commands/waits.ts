// Moving on the jobs that wait. The leader names them, and each is judged again here.
import { isEqual, jobKey, type JobRef, type JobWait } from "@drover/model";
import { dependencyJudge } from "../dependencies.js";
import { trackJob } from "../derived/job-standing.js";
import { versionOf } from "../jobs.js";
import type { JobHead } from "../tables/tables.js";
import { freePlaces, waitFrom } from "../waits.js";
import type { Transaction } from "./command.js";
import { evaluate } from "./evaluations.js";

interface Waiting {
  readonly Jobs: readonly JobRef[];
}

export const waitCommands = {
  /** Starts, queues or gives up on jobs that wait for dependencies, or records what is now in their way. */
  "wait.review"(tx: Transaction, { Jobs }: Waiting): null {
    const judge = dependencyJudge(tx);
    for (const ref of Jobs) {
      const head = tx.jobs.get(jobKey(ref));
      if (head?.Wait?.State !== "dependencies") continue;
      const wait = waitFrom(head.Wait.Since, tx, versionOf(tx, head), tx.now, judge);
      if (isEqual(wait, head.Wait)) continue;
      if (wait) setWait(tx, head, wait);
      else admit(tx, head);
    }
    return null;
  },

  /** Starts queued jobs in the order given, as far as there are places for them. */
  "wait.admit"(tx: Transaction, { Jobs }: Waiting): null {
    for (const ref of Jobs) {
      const head = tx.jobs.get(jobKey(ref));
      if (head?.Wait?.State === "queued" && freePlaces(tx, versionOf(tx, head)) > 0) admit(tx, head);
    }
    return null;
  },
};

function admit(tx: Transaction, head: JobHead): void {
  evaluate(tx, head, "job-admitted");
  setWait(tx, head, undefined);
}

export function setWait(tx: Transaction, before: JobHead, Wait: JobWait | undefined): void {
  const { Wait: _, ...head } = before;
  tx.jobs.put({ ...(Wait && { Wait }), ...head, ModifyIndex: tx.index });
  trackJob(tx, jobKey(head));
}
