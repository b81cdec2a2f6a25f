import { mapValues } from "@drover/base";
import {
  awaitsReplacement,
  type Deployment,
  type DeploymentUpdate,
  isActive,
  type Job,
  jobVersionKey,
  type NewDeployment,
  refTo,
} from "@drover/model";
import { progressDue } from "../derived/deployment-progress.js";
import { instruct } from "./allocations.js";
import type { Transaction } from "./command.js";
import { evaluate } from "./evaluations.js";

interface Advance {
  readonly DeploymentID: string;
  /** Members that may now be replaced if they fail. */
  readonly Reschedule: readonly string[];
}

interface Failure {
  readonly DeploymentID: string;
  /** Of the deployment that was judged. If it has changed since, it may have made progress. */
  readonly ModifyIndex: number;
  readonly Reason: string;
}

export const deploymentCommands = {
  /** Has the scheduler take a running deployment's next step. */
  "deployment.advance"(tx: Transaction, { DeploymentID, Reschedule }: Advance): null {
    const deployment = tx.deployments.get(DeploymentID);
    if (deployment?.Status !== "running") return null;
    for (const allocation of Reschedule.flatMap((id) => tx.allocations.get(id) ?? []))
      instruct(tx, allocation, { DesiredTransition: { ...allocation.DesiredTransition, Reschedule: true } });
    evaluate(tx, deployment, "deployment-watcher", { DeploymentID });
    return null;
  },

  "deployment.fail"(tx: Transaction, { DeploymentID, ModifyIndex, Reason }: Failure): null {
    const deployment = tx.deployments.get(DeploymentID);
    if (deployment?.ModifyIndex !== ModifyIndex) return null;
    updateDeployment(tx, { DeploymentID, Status: "failed", StatusDescription: Reason });
    evaluate(tx, deployment, "deployment-watcher", { DeploymentID });
    return null;
  },
};

export function startDeployment(tx: Transaction, job: Job, wanted: NewDeployment): void {
  const deployment: Deployment = {
    ID: wanted.ID,
    ...refTo(job),
    JobModifyIndex: job.JobModifyIndex,
    Status: "running",
    StatusDescription: wanted.StatusDescription,
    TaskGroups: mapValues(wanted.TaskGroups, (goal) => ({
      Promoted: false,
      PlacedCanaries: [],
      PlacedAllocs: 0,
      HealthyAllocs: 0,
      UnhealthyAllocs: 0,
      ...goal,
      // From now and not from the first placement, so that one that can place nothing ends too.
      ...progressDue(goal, tx.now),
    })),
    CreateIndex: tx.index,
    ModifyIndex: tx.index,
    CreateTime: tx.now,
    ModifyTime: tx.now,
  };
  tx.deployments.put(deployment);
}

/** One that has ended stays as it ended. Success makes its job version stable. */
export function updateDeployment(tx: Transaction, { DeploymentID, ...status }: DeploymentUpdate): void {
  const deployment = tx.deployments.get(DeploymentID);
  if (!deployment || !isActive(deployment)) return;
  tx.deployments.put({ ...deployment, ...status, ModifyIndex: tx.index, ModifyTime: tx.now });
  if (status.Status !== "successful") return;
  const version = tx.jobVersions.get(jobVersionKey(deployment));
  if (version) tx.jobVersions.put({ ...version, Stable: true, ModifyIndex: tx.index });
  // While it ran, it kept its failed members from being rescheduled.
  if (tx.allocations.by("deployment", DeploymentID).some(awaitsReplacement))
    evaluate(tx, deployment, "alloc-failure");
}
