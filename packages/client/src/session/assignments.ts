import { present, unpack } from "@drover/base";
import {
  type Assignment,
  type Job,
  jobVersionKey,
  refTo,
  type JobVersions,
  type RemoteTask,
} from "@drover/model";
import type { AssignmentUpdate, Position, Standing } from "@drover/rpc";

export interface Assigned {
  readonly assignment: Assignment;
  readonly job: Job;
}

/** An `AssignmentUpdate` in which each allocation has its job. */
export interface Assignments {
  readonly asOf: Position;
  readonly full: boolean;
  readonly changed: readonly Assigned[];
  readonly removed: readonly string[];
  readonly standing: Standing | undefined;
  /** Undefined if they are as they were. */
  readonly orphans: readonly RemoteTask[] | undefined;
}

export function unpackJob(bytes: Uint8Array): Job {
  return unpack(bytes) as Job;
}

/** `sent` mirrors what the server knows that this stream has carried, and so does not send again. */
export function joinJobs(update: AssignmentUpdate, sent: JobVersions, readJob = unpackJob): Assignments {
  const jobs = update.Jobs.map(readJob);
  const enclosed = new Map(jobs.map((job) => [jobVersionKey(refTo(job)), job]));
  const changed = update.Allocations.map((assignment) => ({
    assignment,
    job: present(
      sent.get(assignment) ?? enclosed.get(jobVersionKey(assignment)),
      "a server sends the job of each allocation",
    ),
  }));
  for (const { assignment, job } of changed) sent.use(assignment.ID, job);
  for (const id of update.Removed) sent.release(id);
  return {
    asOf: update.AsOf,
    full: update.Full,
    changed,
    removed: update.Removed,
    standing: update.Standing,
    orphans: update.Orphans?.Tasks,
  };
}
