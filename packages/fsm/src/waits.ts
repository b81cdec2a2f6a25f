// When a job may start: once its dependencies hold, and then in its turn. One that has started is never held back again.
import { after, formatDuration, quote, type UnixNanos } from "@drover/base";
import { isParent, type Job, type JobRef, type JobWait, jobKey } from "@drover/model";
import { dependencyJudge, type DependencyJudge } from "./dependencies.js";
import { countChildren } from "./derived/children.js";
import { currentJob, versionOf } from "./jobs.js";
import { lineKey, type Tables } from "./tables/tables.js";

/** What a version waits for, if it is made current now. */
export function waitOnSubmission(tables: Tables, job: Job, now: UnixNanos): JobWait | undefined {
  if (job.Stop || isParent(job) || !(job.DependsOn || job.Dispatched)) return undefined;
  const head = tables.jobs.get(jobKey({ Namespace: job.Namespace, JobID: job.ID }));
  if (head?.Wait?.State === "queued") return head.Wait;
  // A service that is scaled to nothing is dead, and scaling it up again is no new start.
  const goesOn = head?.Status !== "dead" || (job.Scalings > 0 && !job.Dispatched);
  if (head && !head.Wait && goesOn && !versionOf(tables, head).Stop) return undefined;
  const wait = waitFrom(now, tables, job, now, dependencyJudge(tables));
  const isNext = tables.jobs.count("line", lineKey(job)) === 0 && freePlaces(tables, job) > 0;
  return wait?.State === "queued" && isNext ? undefined : wait;
}

/** What comes of a wait for dependencies that began at `Since`. */
export function waitFrom(
  Since: UnixNanos,
  tables: Tables,
  job: Job,
  now: UnixNanos,
  judge: DependencyJudge,
): JobWait | undefined {
  const unmet = (job.DependsOn ?? []).flatMap((dependency) => {
    const hindrance = judge(job.Namespace, dependency);
    return hindrance
      ? { ...dependency, ...hindrance, said: `job ${quote(dependency.Job)} ${hindrance.text}` }
      : [];
  });
  const overdue = unmet.find(({ Timeout }) => Timeout > 0 && after(Since, Timeout) <= now);
  if (overdue) {
    const Description = `Gave up waiting after ${formatDuration(overdue.Timeout)}: ${overdue.said}`;
    return { State: "expired", Since, Description };
  }
  const worst = unmet.find(({ isLasting }) => isLasting) ?? unmet[0];
  if (worst) return { State: "dependencies", Since, Description: `Waiting: ${worst.said}` };
  if (limitOn(tables, job) === 0) return undefined;
  return {
    State: "queued",
    Since,
    Description: `Queued: waiting for its turn under the max_concurrent of job ${quote(job.ParentID)}`,
  };
}

/** How many more of a dispatched job's kin may start now. */
export function freePlaces(tables: Tables, child: Job): number {
  const limit = limitOn(tables, child);
  if (limit === 0) return Infinity;
  const { Pending, Running } = countChildren(tables, parentOf(child));
  return limit - (Pending + Running - tables.jobs.count("line", lineKey(child)));
}

/** The parent's as it is now, so that changing it moves the queue. A child that has outlived it has its own copy. */
export function limitOn(tables: Tables, job: Job): number {
  if (!job.Dispatched) return 0;
  return (currentJob(tables, parentOf(job)) ?? job).ParameterizedJob?.MaxConcurrent ?? 0;
}

function parentOf({ Namespace, ParentID: JobID }: Job): JobRef {
  return { Namespace, JobID };
}

/** The job as the scheduler is to see it. A parent, or one that waits, is evaluated only for what it left behind. */
export function jobToSchedule(tables: Tables, ref: JobRef): Job | undefined {
  const head = tables.jobs.get(jobKey(ref));
  const job = head && versionOf(tables, head);
  return job && (head.Wait || isParent(job)) ? { ...job, Stop: true } : job;
}
