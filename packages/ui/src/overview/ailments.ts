// Which jobs are failing now. A summary cannot tell: it counts every failure that there has ever been.
import { groupBy } from "@drover/base";
import type { AllocationStub, Deployment, JobStub } from "@drover/sdk/browser";
import { statusOf } from "../allocations/status.js";
import { counted } from "../parts/format.js";

/** Filters that leave out most of what is well. */
export const MAY_AIL = {
  allocations: `DesiredStatus == "run" and NextAllocation == "" and (ClientStatus == "failed" or ClientStatus == "unknown"
    or (ClientStatus != "complete" and ClientStatus != "lost" and any TaskStates as name, task { task.State == "pending" and task.Restarts != 0 }))`,
  deployments: 'Status != "successful" and Status != "cancelled"',
};

export interface Ailment {
  readonly job: JobStub;
  readonly symptoms: readonly string[];
  /** Where to look first. */
  readonly allocation: AllocationStub | undefined;
}

export const jobKeyOf = ({ Namespace, JobID }: { Namespace: string; JobID: string }): string =>
  `${Namespace}/${JobID}`;

export function ailments(
  jobs: readonly JobStub[],
  allocations: readonly AllocationStub[],
  deployments: readonly Deployment[],
): Ailment[] {
  const ailing = groupBy(allocations, jobKeyOf);
  const failures = groupBy(
    deployments.filter(({ Status }) => Status === "failed"),
    jobKeyOf,
  );
  return jobs.flatMap((job) => {
    const key = jobKeyOf({ Namespace: job.Namespace, JobID: job.ID });
    // A purged job of the same name may have left some.
    const own = (ailing.get(key) ?? []).filter(({ CreateIndex }) => CreateIndex >= job.CreateIndex);
    const failure = failures.get(key)?.find(({ JobModifyIndex }) => JobModifyIndex === job.JobModifyIndex);
    const symptoms = [
      ...[...groupBy(own, statusOf)].map(
        ([status, { length }]) => `${counted(length, "allocation")} ${status}`,
      ),
      ...(failure ? [failure.StatusDescription] : []),
    ];
    return job.Stop || symptoms.length === 0 ? [] : [{ job, symptoms, allocation: own[0] }];
  });
}
