import { DroverError } from "@drover/base";
import { isParameterized } from "@drover/model";
import type { Drover, JobStub } from "@drover/sdk";
import { unlessForbidden } from "../cluster/missing.js";
import { findOne } from "../cluster/prefixes.js";
import { localTime } from "../terminal/format.js";
import { tableOf } from "../terminal/layout.js";

/** What the operations on one job take. */
export interface JobKey {
  readonly id: string;
  readonly namespace: string;
}

export const keyOf = ({ ID, Namespace }: JobStub): JobKey => ({ id: ID, namespace: Namespace });

type IsMeant = (job: JobStub) => boolean;

/** Only jobs that are `isMeant` are found by the start of their ID. */
export async function findJobKey(drover: Drover, typed: string, isMeant?: IsMeant): Promise<JobKey> {
  const job = await unlessForbidden(findListed(drover, typed, isMeant));
  if (job) return keyOf(job);
  const key = wholeKey(drover, typed);
  // Stopping a job that does not exist is no error, so a slip would pass unseen.
  await unlessForbidden(drover.jobs.summary(key));
  return key;
}

export async function findJob(drover: Drover, typed: string): Promise<JobStub> {
  const listed = await unlessForbidden(findListed(drover, typed));
  if (listed) return listed;
  const key = wholeKey(drover, typed);
  const [job, JobSummary] = await Promise.all([drover.jobs.read(key), drover.jobs.summary(key)]);
  return { ...job, Periodic: job.Periodic !== null, ParameterizedJob: isParameterized(job), JobSummary };
}

/** A token that may not list jobs can still act on one that it names in full. */
function wholeKey({ namespace }: Drover, id: string): JobKey {
  if (namespace !== "*") return { id, namespace };
  throw new DroverError("forbidden", "Permission denied", {
    hint: "Looking in every namespace needs the capability list-jobs. Name the job's with -namespace.",
  });
}

function findListed(drover: Drover, typed: string, isMeant: IsMeant = () => true): Promise<JobStub> {
  return findOne(typed, {
    noun: "job",
    search: async (prefix) =>
      (await candidatesFor(drover, prefix)).filter((job) => job.ID === prefix || isMeant(job)),
    list: (matches) => jobTable(drover, matches),
  });
}

/** A parent's ID is the start of all its children's. Within one namespace it comes first, and they are not needed. */
async function candidatesFor({ jobs, namespace }: Drover, prefix: string): Promise<readonly JobStub[]> {
  if (namespace === "*") return jobs.list({ prefix });
  const { value: first, nextToken } = await jobs.list.withMeta({ prefix, per_page: 1 });
  return nextToken === undefined || first[0]?.ID === prefix ? first : jobs.list({ prefix });
}

export function statusOf({ Status, Stop }: JobStub): string {
  return Stop ? `${Status} (stopped)` : Status;
}

function kindOf({ Type, Periodic, ParameterizedJob }: JobStub): string {
  return Type + (Periodic ? "/periodic" : "") + (ParameterizedJob ? "/parameterized" : "");
}

export function jobTable({ namespace }: Drover, jobs: readonly JobStub[]): string[] {
  if (jobs.length === 0) return ["No running jobs"];
  return tableOf(jobs, [
    ["ID", ({ ID }) => ID],
    namespace === "*" && ["Namespace", ({ Namespace }) => Namespace],
    ["Type", kindOf],
    ["Priority", ({ Priority }) => Priority],
    ["Status", statusOf],
    ["Submit Date", ({ SubmitTime }) => localTime(SubmitTime)],
  ]);
}
