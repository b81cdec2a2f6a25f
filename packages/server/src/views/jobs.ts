import type { JobStub, JobSummaryView } from "@drover/api";
import { present } from "@drover/base";
import { type JobHead, type Tables, versionOf } from "@drover/fsm";
import { isParameterized, type Job, jobKey } from "@drover/model";

const NO_CHILDREN = { Pending: 0, Running: 0, Dead: 0 };

/** A version, with the status that belongs to the job as a whole. */
export function jobView(version: Job, head: JobHead | undefined): Job {
  if (head?.JobCreateIndex !== version.CreateIndex) return { ...version, Status: "dead" };
  const since = head.JobVersion === version.Version ? head.ModifyIndex : 0;
  const ModifyIndex = Math.max(version.ModifyIndex, since);
  return { ...version, Status: head.Status, StatusDescription: head.Wait?.Description ?? "", ModifyIndex };
}

export function summaryView(tables: Tables, head: JobHead): JobSummaryView {
  return { Children: NO_CHILDREN, ...present(tables.summaries.get(jobKey(head)), "every job has a summary") };
}

export function jobStub(tables: Tables, head: JobHead, withMeta: boolean): JobStub {
  const job = versionOf(tables, head);
  return {
    ID: job.ID,
    ParentID: job.ParentID,
    Name: job.Name,
    Namespace: job.Namespace,
    Datacenters: job.Datacenters,
    NodePool: job.NodePool,
    Type: job.Type,
    Priority: job.Priority,
    Periodic: job.Periodic !== null,
    ParameterizedJob: isParameterized(job),
    Stop: job.Stop,
    Status: head.Status,
    StatusDescription: head.Wait?.Description ?? "",
    JobSummary: summaryView(tables, head),
    SubmitTime: job.SubmitTime,
    CreateIndex: job.CreateIndex,
    ModifyIndex: Math.max(job.ModifyIndex, head.ModifyIndex),
    JobModifyIndex: job.JobModifyIndex,
    ...(withMeta && { Meta: job.Meta }),
  };
}
