// Whether placements fit is for the leader's applier to check. Here a plan is only held to what it
// assumed, which an entry just ahead of it in the log may have changed.
import { DroverError, lookUp, present, toTimestamp } from "@drover/base";
import {
  type Allocation,
  allocationName,
  type AllocationPatch,
  type ClientStatus,
  type Evaluation,
  isClientTerminal,
  isSettled,
  isSilent,
  isTerminal,
  type Job,
  jobVersionKey,
  type Placement,
  type PlacementBatch,
  type Plan,
  refTo,
  resourcesGiven,
  takesPlacements,
} from "@drover/model";
import { currentJob, latestDeployment } from "../jobs.js";
import { type Sharer, sharer } from "../sharing.js";
import { instruct } from "./allocations.js";
import type { Transaction } from "./command.js";
import { startDeployment, updateDeployment } from "./deployments.js";
import { conclude, evaluate, evaluateEach } from "./evaluations.js";
import { abandon, adopt } from "./remote-tasks.js";

/** Bounds the history of an allocation whose node comes and goes. */
const KEPT_STATES = 10;

// Shared by every new allocation.
const NOTHING = {};
const NONE: readonly never[] = [];

export const planCommands = {
  "plan.apply"(tx: Transaction, plan: Plan): null {
    const job = currentJob(tx, plan);
    const evaluation = checkAssumptions(tx, plan, job);
    const planned = (): Job => present(job, "a plan that deploys or places has a job");

    for (const update of plan.DeploymentUpdates) updateDeployment(tx, update);
    if (plan.Deployment) startDeployment(tx, planned(), plan.Deployment);
    for (const followUp of plan.FollowUps)
      evaluate(tx, plan, followUp.TriggeredBy, { ...followUp, PreviousEval: plan.EvalID });
    for (const change of plan.Patches) patch(tx, change, planned);
    const evicted: Allocation[] = [];
    for (const batch of plan.Placements) {
      const origin = { job: planned(), evaluation, batch, share: sharer() };
      for (const placement of batch.Allocations) {
        place(tx, origin, placement);
        if (placement.Preempts.length > 0) evicted.push(...evict(tx, placement));
      }
    }
    if (evicted.length > 0) evaluateEach(tx, evicted, "preemption");
    // Canaries are placed only beside outdated allocations, and these may be the first since an outage.
    if (plan.Expects?.Status === "running" && plan.Placements.some((one) => one.JobVersion !== job?.Version))
      evaluate(tx, plan, "deployment-watcher", { DeploymentID: plan.Expects.DeploymentID });
    if (plan.Outcome) conclude(tx, evaluation, plan.Outcome);
    return null;
  },
};

/** A conflict tells the scheduler to plan again. */
export function planRefusal(reason: string): DroverError {
  return new DroverError("conflict", `The plan is refused: ${reason}.`);
}

function checkAssumptions(tx: Transaction, plan: Plan, job: Job | undefined): Evaluation {
  const evaluation = tx.evaluations.get(plan.EvalID);
  if (!evaluation || isSettled(evaluation)) throw planRefusal("its evaluation has ended");
  if ((job?.JobModifyIndex ?? 0) !== plan.JobModifyIndex) throw planRefusal("the job has changed");

  const deployment = latestDeployment(tx, plan);
  if (deployment?.ID !== plan.Expects?.DeploymentID || deployment?.Status !== plan.Expects?.Status)
    throw planRefusal("the deployment has changed");
  const needsJob = plan.Deployment || plan.Patches.some((one) => one.InPlaceDeploymentID !== undefined);
  if (needsJob && !job) throw planRefusal("the job is gone");
  if (plan.Patches.some((one) => isOvertaken(tx, one))) throw planRefusal("a node has been heard from");

  for (const { JobVersion, Allocations } of plan.Placements) {
    if (!job || !tx.jobVersions.get(jobVersionKey({ ...refTo(job), JobVersion })))
      throw planRefusal("the job version is gone");
    for (const { NodeID } of Allocations) {
      const node = tx.nodes.get(NodeID);
      if (!node || !takesPlacements(node)) throw planRefusal(`node is not eligible (${NodeID})`);
    }
  }
  return evaluation;
}

/** Whether it takes for silent a node that no longer is. */
function isOvertaken(tx: Transaction, { ID, ClientStatus }: AllocationPatch): boolean {
  if (ClientStatus !== "lost" && ClientStatus !== "unknown") return false;
  const allocation = tx.allocations.get(ID);
  const node = allocation && tx.nodes.get(allocation.NodeID);
  return node !== undefined && !isSilent(node) && allocation?.ClientStatus !== "unknown";
}

function patch(tx: Transaction, change: AllocationPatch, job: () => Job): void {
  const allocation = tx.allocations.get(change.ID);
  if (!allocation) return;
  if (change.Abandoned) return abandon(tx, allocation.ID);
  const { Stop, ClientStatus, ClientDescription, FollowupEvalID, InPlaceDeploymentID, Reconnected } = change;
  const recording = (Value: ClientStatus): Allocation["AllocStates"] => [
    ...allocation.AllocStates.slice(1 - KEPT_STATES),
    { Field: 0, Value, Time: toTimestamp(tx.now) },
  ];
  instruct(tx, allocation, {
    ...(Stop !== undefined && { DesiredStatus: "stop", DesiredDescription: Stop }),
    ...(FollowupEvalID !== undefined && { FollowupEvalID }),
    ...(ClientStatus !== undefined &&
      !isClientTerminal(allocation) && {
        ClientStatus,
        ClientDescription: ClientDescription ?? allocation.ClientDescription,
        AllocStates: recording(ClientStatus),
      }),
    ...(Reconnected && {
      AllocStates: recording(allocation.ClientStatus),
      FollowupEvalID: "",
      NextAllocation: allocation.DesiredStatus === "run" ? "" : allocation.NextAllocation,
    }),
    ...(InPlaceDeploymentID !== undefined && {
      ...refTo(job()),
      DeploymentID: InPlaceDeploymentID,
      // Health is a verdict for one deployment.
      DeploymentStatus: InPlaceDeploymentID === allocation.DeploymentID ? allocation.DeploymentStatus : null,
    }),
  });
}

/** What the placements of one batch have in common. */
interface Origin {
  readonly job: Job;
  readonly evaluation: Evaluation;
  readonly batch: PlacementBatch;
  readonly share: Sharer;
}

function place(tx: Transaction, { job, evaluation, batch, share }: Origin, placement: Placement): void {
  const { ID, PreviousAllocation, Preempts, RunnersUp } = placement;
  const node = present(tx.nodes.get(placement.NodeID), "a plan's nodes exist");
  // Text is taken from rows that exist, so that each allocation does not keep its own decoded copy.
  const allocation: Allocation = {
    ID,
    Name: allocationName(job.ID, batch.TaskGroup, placement.Index),
    Namespace: job.Namespace,
    JobID: job.ID,
    JobCreateIndex: job.CreateIndex,
    JobVersion: batch.JobVersion,
    TaskGroup: batch.TaskGroup,
    EvalID: evaluation.ID,
    NodeID: node.ID,
    NodeName: node.Name,
    AllocatedResources: resourcesGiven(batch, placement),
    DesiredStatus: "run",
    DesiredDescription: "",
    DesiredTransition: NOTHING,
    ClientStatus: "pending",
    ClientDescription: "",
    TaskStates: NOTHING,
    AllocStates: NONE,
    DeploymentID: batch.DeploymentID,
    DeploymentStatus: placement.Canary && !isPromoted(tx, batch) ? { Canary: true } : null,
    PreviousAllocation,
    NextAllocation: "",
    PreemptedAllocations: Preempts.length > 0 ? Preempts : NONE,
    PreemptedByAllocation: "",
    FollowupEvalID: "",
    RescheduleTracker: placement.RescheduleTracker,
    Metrics: batch.Metrics,
    Score: share(placement.Score),
    RunnersUp: RunnersUp.length > 0 ? RunnersUp : NONE,
    CreateIndex: tx.index,
    ModifyIndex: tx.index,
    AllocModifyIndex: tx.index,
    CreateTime: tx.now,
    ModifyTime: tx.now,
  };
  tx.allocations.put(placement.Adopts ? adopt(tx, allocation, placement.Adopts) : allocation);
  const previous = tx.allocations.get(PreviousAllocation);
  if (previous) instruct(tx, previous, { NextAllocation: ID });
}

function evict(tx: Transaction, { ID, Preempts }: Placement): Allocation[] {
  const victims = Preempts.flatMap((id) => tx.allocations.get(id) ?? []).filter((one) => !isTerminal(one));
  for (const victim of victims)
    instruct(tx, victim, {
      DesiredStatus: "evict",
      DesiredDescription: `Preempted by alloc ID ${ID}`,
      PreemptedByAllocation: ID,
    });
  return victims;
}

/** A promotion may come between a plan and its entry. */
function isPromoted(tx: Transaction, { DeploymentID, TaskGroup }: PlacementBatch): boolean {
  return lookUp(tx.deployments.get(DeploymentID)?.TaskGroups, TaskGroup)?.Promoted ?? false;
}
