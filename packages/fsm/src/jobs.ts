// How a job, its versions and its deployments are found.
import { DroverError, present, quote, type UnixNanos } from "@drover/base";
import {
  type Allocation,
  type Deployment,
  groupOf,
  isSameSpec,
  Job,
  jobKey,
  type JobRef,
  jobVersionKey,
  type JobVersionRef,
  refTo,
  type Submission,
  type TaskGroup,
} from "@drover/model";
import type { Tables } from "./tables/tables.js";

export const KEPT_VERSIONS = 6;

/** The version that users last submitted. Its `Status` is not kept current; the job's head has that. */
export function currentJob(tables: Tables, ref: JobRef): Job | undefined {
  const head = tables.jobs.get(jobKey(ref));
  return head && versionOf(tables, head);
}

/** The version that an allocation or a job's head refers to. */
export function versionOf(tables: Tables, ref: JobVersionRef): Job {
  return present(tables.jobVersions.get(jobVersionKey(ref)), "a job version outlives what refers to it");
}

/** The current versions of the system jobs that are not stopped. */
export function systemJobs(tables: Tables): Job[] {
  return tables.jobVersions
    .by("type", "system")
    .filter((job) => !job.Stop && job === currentJob(tables, refTo(job)));
}

/** The current versions of the jobs that run CSI plugins, and are not stopped. */
export function pluginJobs(tables: Tables): Job[] {
  return tables.jobVersions
    .by("trait", "plugin")
    .filter((job) => !job.Stop && job === currentJob(tables, refTo(job)));
}

export function isOfSystemJob(tables: Tables, allocation: Allocation): boolean {
  return versionOf(tables, allocation).Type === "system";
}

/** Whether its job is one of `systemJobs`, which the leader evaluates when nodes change, for many nodes at once. */
export function followsNodes(tables: Tables, ref: JobRef): boolean {
  const job = currentJob(tables, ref);
  return job?.Type === "system" && !job.Stop;
}

/** An allocation's group, in the version that it runs. */
export function specOf(tables: Tables, allocation: Allocation): TaskGroup {
  return present(
    groupOf(versionOf(tables, allocation), allocation.TaskGroup),
    "a version has its allocations' groups",
  );
}

/** The versions that users can see, newest first. Tagged ones stay, and so does the latest stable one, for a rollback to go to. */
export function versionsOf(tables: Tables, head: JobVersionRef): Job[] {
  const own = tables.jobVersions
    .by("job", jobKey(head))
    .filter((job) => job.CreateIndex === head.JobCreateIndex)
    .sort((a, b) => b.Version - a.Version);
  const stable = own.find(({ Stable }) => Stable);
  return own.filter(
    (job) => job === stable || job.VersionTag || job.Version > head.JobVersion - KEPT_VERSIONS,
  );
}

/** The text that a version was made from, if that was sent along. */
export function sourceOf(tables: Tables, job: Job): Submission | null {
  return tables.submissions.get(jobVersionKey(refTo(job)))?.Submission ?? null;
}

export function existingJob(tables: Tables, ref: JobRef): Job {
  const job = currentJob(tables, ref);
  if (!job) throw new DroverError("not-found", `job ${quote(ref.JobID)} not found`);
  return job;
}

/** One that users can see. */
export function numberedVersion(tables: Tables, current: Job, number: number): Job {
  const versions = versionsOf(tables, refTo(current));
  const job = versions.find(({ Version }) => Version === number);
  if (job) return job;
  const { ID, Namespace } = current;
  throw new DroverError(
    "not-found",
    `job ${quote(ID)} in namespace ${quote(Namespace)} at version ${number} not found`,
    {
      hint: `It has: ${versions.map(({ Version }) => Version).join(", ")}`,
    },
  );
}

export function taggedVersion(tables: Tables, current: Job, name: string): Job {
  const job = versionsOf(tables, refTo(current)).find(({ VersionTag }) => VersionTag?.Name === name);
  if (!job) throw new DroverError("not-found", `tag ${quote(name)} not found on job ${quote(current.ID)}`);
  return job;
}

/** It may belong to an earlier job of the same name. */
export function latestDeployment(tables: Tables, ref: JobRef): Deployment | undefined {
  return tables.deployments
    .by("job", jobKey(ref))
    .reduce<Deployment | undefined>((a, b) => (a && a.CreateIndex > b.CreateIndex ? a : b), undefined);
}

/** What submitting `spec` makes current: `current` itself if nothing differs. */
export function nextVersion(
  current: Job | undefined,
  spec: Job,
  { index, now }: { index: number; now: UnixNanos },
): Job {
  const refusal = current && changeOfKind(current, spec);
  if (refusal)
    throw new DroverError("invalid", refusal, {
      hint: "Purge the job first, or give the new one another name.",
    });
  if (spec.Payload !== (current?.Payload ?? null)) {
    const message = current?.Payload
      ? "a dispatched job's payload cannot be changed"
      : "job can't be submitted with a payload, only dispatched";
    throw new DroverError("invalid", message);
  }
  if (current && isSameSpec(Job, current, spec)) return current;
  return {
    ...spec,
    Status: "pending",
    StatusDescription: "",
    ParentID: current?.ParentID ?? "",
    Dispatched: current?.Dispatched ?? false,
    DispatchIdempotencyToken: current?.DispatchIdempotencyToken ?? "",
    Stable: false,
    Version: current ? current.Version + 1 : 0,
    VersionTag: null,
    Scalings: 0,
    SubmitTime: now,
    CreateIndex: current?.CreateIndex ?? index,
    ModifyIndex: index,
    JobModifyIndex: index,
  };
}

function changeOfKind(current: Job, spec: Job): string | undefined {
  if (current.Type !== spec.Type)
    return `cannot update job from type ${quote(current.Type)} to ${quote(spec.Type)}`;
  const change = (kind: string, was: unknown): string =>
    was ? `cannot update ${kind} job to being non-${kind}` : `cannot update non-${kind} job to being ${kind}`;
  if (!current.Periodic !== !spec.Periodic) return change("periodic", current.Periodic);
  if (!current.ParameterizedJob !== !spec.ParameterizedJob)
    return change("parameterized", current.ParameterizedJob);
  return undefined;
}
