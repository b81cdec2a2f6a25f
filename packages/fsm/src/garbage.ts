// Which rows nothing needs any more. The leader searches by these rules, and `apply` holds what it found to them again.
import { type Duration, lookUp, nanos, type UnixNanos } from "@drover/base";
import {
  type Allocation,
  awaitsReplacement,
  type Deployment,
  type Evaluation,
  isActive,
  isClientTerminal,
  isParent,
  isSettled,
  isSilent,
  type Job,
  jobKey,
  type JobVersionRef,
  type Node,
  refTo,
  runsToCompletion,
} from "@drover/model";
import { dependedOn } from "./dependencies.js";
import { currentJob, latestDeployment, versionOf, versionsOf } from "./jobs.js";
import type { JobHead, Tables } from "./tables/tables.js";

/** How long each kind of row is kept after it last changed. Allocations are kept as long as evaluations. */
export interface Retention {
  readonly Job: Duration;
  readonly Evaluation: Duration;
  readonly BatchEvaluation: Duration;
  readonly Deployment: Duration;
  readonly Node: Duration;
}

const NONE = nanos(0);

/** For a forced collection. */
export const NO_RETENTION: Retention = {
  Job: NONE,
  Evaluation: NONE,
  BatchEvaluation: NONE,
  Deployment: NONE,
  Node: NONE,
};

/** By table, in the order in which one kind's going frees the next. */
export const GARBAGE_KINDS = ["nodes", "jobs", "allocations", "deployments", "evaluations"] as const;
export type GarbageKind = (typeof GARBAGE_KINDS)[number];

/** Judges rows of the state as it is now. It remembers what it finds out about jobs, so it does not outlast an entry. */
export class Garbage {
  readonly #tables: Tables;
  readonly #retention: Retention;
  readonly #now: UnixNanos;
  readonly #atRest = new Map<Job, boolean>();
  /** By namespace. */
  readonly #dependedOn = new Map<string, ReadonlySet<string>>();

  constructor(tables: Tables, retention: Retention, now: UnixNanos) {
    this.#tables = tables;
    this.#retention = retention;
    this.#now = now;
  }

  includes(kind: GarbageKind, key: string): boolean {
    const { nodes, jobs, allocations, deployments, evaluations } = this.#tables;
    const judge = <R>(row: R | undefined, isGarbage: (row: R) => boolean): boolean => !!row && isGarbage(row);
    switch (kind) {
      case "nodes":
        return judge(nodes.get(key), (row) => this.#node(row));
      case "jobs":
        return judge(jobs.get(key), (row) => this.#job(row));
      case "allocations":
        return judge(allocations.get(key), (row) => this.#allocation(row));
      case "deployments":
        return judge(deployments.get(key), (row) => this.#deployment(row));
      case "evaluations":
        return judge(evaluations.get(key), (row) => this.#evaluation(row));
    }
  }

  #node({ ID, Status, StatusUpdatedAt }: Node): boolean {
    if (Status !== "down" || !this.#isOld(StatusUpdatedAt * 1e9, this.#retention.Node)) return false;
    return this.#tables.allocations.every("node", ID, isClientTerminal);
  }

  /** A job goes before the record of its work does, so there is never a job that seems not to have run. */
  #job(head: JobHead): boolean {
    if (head.Status !== "dead") return false;
    const tables = this.#tables;
    const job = versionOf(tables, head);
    const isOver = job.Stop || (runsToCompletion(job.Type) && !isParent(job));
    const isOld = ({ ModifyTime }: Evaluation | Allocation): boolean =>
      this.#isOld(ModifyTime, this.#retention.Job);
    return (
      isOver &&
      (job.Stop || !this.#isDependedOn(head)) &&
      this.#isOld(job.SubmitTime, this.#retention.Job) &&
      !versionsOf(tables, head).some(({ VersionTag }) => VersionTag) &&
      tables.evaluations.every("job", jobKey(head), (one) => isSettled(one) && isOld(one)) &&
      tables.allocations.every("job", jobKey(head), (one) => this.#hasEnded(one) && isOld(one))
    );
  }

  /** Its dependents could not start again without it. */
  #isDependedOn({ Namespace, JobID }: JobHead): boolean {
    const ids = this.#dependedOn.get(Namespace) ?? dependedOn(this.#tables, Namespace);
    this.#dependedOn.set(Namespace, ids);
    return ids.has(JobID);
  }

  #allocation(allocation: Allocation): boolean {
    if (!this.#hasEnded(allocation) || this.#tables.remoteTasks.count("allocation", allocation.ID) > 0)
      return false;
    const job = this.#ownerOf(allocation);
    if (!this.#isOld(allocation.ModifyTime, this.#retentionOfWork(job))) return false;
    return !job || job.Stop || !this.#isNeeded(allocation, job);
  }

  /** Whether the scheduler would decide otherwise without it. */
  #isNeeded(allocation: Allocation, job: Job): boolean {
    const { ID, DesiredStatus, NextAllocation, DeploymentID, TaskGroup, JobVersion, NodeID } = allocation;
    const deployment = this.#tables.deployments.get(DeploymentID);
    if (deployment && isActive(deployment)) return true;
    // A canary that is missing would be taken for one that runs.
    const isHeld = deployment?.Status === "failed" && deployment.JobVersion === job.Version;
    if (isHeld && lookUp(deployment.TaskGroups, TaskGroup)?.PlacedCanaries.includes(ID)) return true;
    // Its successor carries the count of its attempts.
    if (DesiredStatus !== "run" && NextAllocation !== "") return false;
    if (runsToCompletion(job.Type)) return JobVersion >= job.Version - job.Scalings;
    // A system job's slot goes with its node, and no successor is owed elsewhere.
    if (job.Type === "system" && !this.#tables.nodes.get(NodeID)) return false;
    // A failure that is not to be retried keeps its slot.
    return awaitsReplacement(allocation) || !this.#isAtRest(job);
  }

  /** Until then, one that was lost or moved may be owed a successor. */
  #isAtRest(job: Job): boolean {
    const known = this.#atRest.get(job);
    if (known !== undefined) return known;
    const latest = latestDeployment(this.#tables, refTo(job));
    const isHeld = latest?.JobVersion === job.Version && latest.Status !== "successful";
    const isAtRest = !isHeld && this.#tables.evaluations.count("openForJob", jobKey(refTo(job))) === 0;
    this.#atRest.set(job, isAtRest);
    return isAtRest;
  }

  #deployment(deployment: Deployment): boolean {
    const { allocations, deployments } = this.#tables;
    const job = this.#ownerOf(deployment);
    const { Deployment: usual, Job: longest } = this.#retention;
    if (isActive(deployment) || !this.#isOld(deployment.ModifyTime, job ? usual : Math.min(usual, longest)))
      return false;
    if (!allocations.every("deployment", deployment.ID, isClientTerminal)) return false;
    if (!job) return true;
    // The latest says whether the job is held. One that let its version in is what a doubtful release falls back on.
    const wasLetIn =
      deployment.Status === "successful" ||
      Object.values(deployment.TaskGroups).some(({ Promoted }) => Promoted);
    const supersedes = ({ CreateIndex, Status }: Deployment): boolean =>
      CreateIndex > deployment.CreateIndex && (!wasLetIn || Status === "successful");
    return !deployments.every("job", jobKey(deployment), (other) => !supersedes(other));
  }

  #evaluation(evaluation: Evaluation): boolean {
    if (!isSettled(evaluation) || this.#tables.allocations.count("evaluation", evaluation.ID) > 0)
      return false;
    const job = currentJob(this.#tables, evaluation);
    return this.#isOld(evaluation.ModifyTime, this.#retentionOfWork(job));
  }

  /** A lost one may be running still, on a node that has yet to come back or be collected. */
  #hasEnded(allocation: Allocation): boolean {
    if (allocation.ClientStatus !== "lost") return isClientTerminal(allocation);
    const node = this.#tables.nodes.get(allocation.NodeID);
    return !node || !isSilent(node);
  }

  #ownerOf(ref: JobVersionRef): Job | undefined {
    const job = currentJob(this.#tables, ref);
    return job?.CreateIndex === ref.JobCreateIndex ? job : undefined;
  }

  /** What has lost its job is kept no longer than a job is, so that it all goes in one collection. */
  #retentionOfWork(job: Job | undefined): number {
    const { Evaluation: usual, BatchEvaluation: ofBatches, Job: ofJobs } = this.#retention;
    if (!job) return Math.min(usual, ofJobs);
    return runsToCompletion(job.Type) ? ofBatches : usual;
  }

  #isOld(unixNanos: number, retentionNanos: number): boolean {
    return unixNanos + retentionNanos <= this.#now;
  }
}
