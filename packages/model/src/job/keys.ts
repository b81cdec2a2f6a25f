// How jobs and their versions are keyed, on servers and on clients. Names have no null characters,
// so keys sort by namespace, then ID.
import type { Job } from "./job.js";

/** Anything that belongs to a job. */
export interface JobRef {
  readonly Namespace: string;
  readonly JobID: string;
}

export interface JobVersionRef extends JobRef {
  /** Tells a job from an earlier one of the same name that was purged. */
  readonly JobCreateIndex: number;
  readonly JobVersion: number;
}

export function jobKey({ Namespace, JobID }: JobRef): string {
  return `${Namespace}\0${JobID}`;
}

export function jobVersionKey(ref: JobVersionRef): string {
  return `${jobKey(ref)}\0${ref.JobCreateIndex}\0${ref.JobVersion}`;
}

export function refTo(job: Job): JobVersionRef {
  return {
    Namespace: job.Namespace,
    JobID: job.ID,
    JobCreateIndex: job.CreateIndex,
    JobVersion: job.Version,
  };
}
