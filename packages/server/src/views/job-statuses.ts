import type { JobStatus } from "@drover/api";
import { countChildren, type JobHead, latestDeployment, type Tables, versionOf } from "@drover/fsm";
import { awaitsPromotion, isActive, isParameterized, type Job, jobKey, promotesItself } from "@drover/model";
import { jobView } from "./jobs.js";

const SHOWN = [
  "ID",
  "Namespace",
  "Name",
  "Type",
  "NodePool",
  "Datacenters",
  "Priority",
  "Version",
  "SubmitTime",
  "ModifyIndex",
  "ParentID",
  "Stop",
  "Status",
] as const;

export function jobStatus(tables: Tables, head: JobHead): JobStatus {
  const job = jobView(versionOf(tables, head), head);
  const shown = Object.fromEntries(SHOWN.map((key) => [key, job[key]])) as Pick<Job, (typeof SHOWN)[number]>;
  const isOwn = ({ JobCreateIndex }: { JobCreateIndex: number }): boolean =>
    JobCreateIndex === head.JobCreateIndex;
  const deployment = latestDeployment(tables, head);
  const groups = Object.values(deployment?.TaskGroups ?? {});
  const children = Object.entries(countChildren(tables, head));
  return {
    ...shown,
    Allocs: tables.allocations
      .by("job", jobKey(head))
      .filter(isOwn)
      .map((one) => ({
        ID: one.ID,
        Group: one.TaskGroup,
        ClientStatus: one.ClientStatus,
        NodeID: one.NodeID,
        DeploymentStatus: {
          Canary: one.DeploymentStatus?.Canary ?? false,
          Healthy: one.DeploymentStatus?.Healthy ?? null,
        },
        JobVersion: one.JobVersion,
        FollowupEvalID: one.FollowupEvalID,
      })),
    GroupCountSum: job.TaskGroups.reduce((sum, { Count }) => sum + Count, 0),
    ChildStatuses:
      job.Periodic || isParameterized(job)
        ? children.flatMap(([status, count]) => Array<string>(count).fill(status.toLowerCase()))
        : null,
    LatestDeployment:
      deployment && isOwn(deployment)
        ? {
            ID: deployment.ID,
            IsActive: isActive(deployment),
            JobVersion: deployment.JobVersion,
            Status: deployment.Status,
            StatusDescription: deployment.StatusDescription,
            AllAutoPromote: groups.some(({ AutoPromote }) => AutoPromote) && promotesItself(groups),
            RequiresPromotion: isActive(deployment) && groups.some(awaitsPromotion),
          }
        : null,
  };
}
