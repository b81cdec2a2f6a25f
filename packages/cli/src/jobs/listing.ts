import type { Drover, JobStub } from "@drover/sdk";
import { findOne } from "../cluster/prefixes.js";
import { localTime } from "../terminal/format.js";
import { tableOf } from "../terminal/layout.js";

/** What the operations on one job take. */
export interface JobKey {
  readonly id: string;
  readonly namespace: string;
}

export const keyOf = ({ ID, Namespace }: JobStub): JobKey => ({ id: ID, namespace: Namespace });

export function findJob(drover: Drover, typed: string): Promise<JobStub> {
  return findOne(typed, {
    noun: "job",
    search: (prefix) => drover.jobs.list({ prefix }),
    list: (matches) => jobTable(drover, matches),
  });
}

export function statusOf({ Status, Stop }: JobStub): string {
  return Stop ? `${Status} (stopped)` : Status;
}

export function jobTable({ namespace }: Drover, jobs: readonly JobStub[]): string[] {
  if (jobs.length === 0) return ["No running jobs"];
  return tableOf(jobs, [
    ["ID", ({ ID }) => ID],
    namespace === "*" && ["Namespace", ({ Namespace }) => Namespace],
    ["Type", ({ Type }) => Type],
    ["Priority", ({ Priority }) => Priority],
    ["Status", statusOf],
    ["Submit Date", ({ SubmitTime }) => localTime(SubmitTime)],
  ]);
}
