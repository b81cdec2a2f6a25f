// What jobs' `depends_on` blocks say, given the tables.
import { compareText, quote } from "@drover/base";
import {
  type Allocation,
  awaitsReplacement,
  type Dependency,
  isActive,
  isParent,
  isZero,
  type Job,
  jobKey,
  refTo,
  runsOnEveryNode,
  runsToCompletion,
  wasKilled,
} from "@drover/model";
import { currentJob, latestDeployment, versionOf } from "./jobs.js";
import type { JobHead, Tables } from "./tables/tables.js";

/** Why a dependency does not hold. */
export interface Hindrance {
  /** Follows the words `job "name"`. It has no counts, since each change to it costs a log entry. */
  readonly text: string;
  /** Whether it will stay so until somebody acts. */
  readonly isLasting: boolean;
}

export type DependencyJudge = (namespace: string, dependency: Dependency) => Hindrance | undefined;

const lasting = (text: string): Hindrance => ({ text, isLasting: true });
const NOT_COMPLETE = { text: "has not completed yet", isLasting: false };
const NOT_HEALTHY = { text: "is not healthy yet", isLasting: false };

/** It remembers its verdicts, so it does not outlast an entry. */
export function dependencyJudge(tables: Tables): DependencyJudge {
  const verdicts = new Map<string, Hindrance | undefined>();
  return (Namespace, { Job: JobID, Status }) => {
    const key = jobKey({ Namespace, JobID });
    const question = `${Status}\0${key}`;
    if (!verdicts.has(question)) verdicts.set(question, hindranceIn(tables, tables.jobs.get(key), Status));
    return verdicts.get(question);
  };
}

function hindranceIn(
  tables: Tables,
  head: JobHead | undefined,
  wanted: Dependency["Status"],
): Hindrance | undefined {
  if (!head) return lasting("does not exist");
  const job = versionOf(tables, head);
  if (job.Stop) return lasting("is stopped");
  if (isParent(job))
    return lasting(`is ${job.Periodic ? "periodic" : "parameterized"}, and runs nothing itself`);
  if (head.Wait?.State === "expired") return lasting("has given up waiting for its own dependencies");
  if (wanted === "healthy") return head.Wait ? NOT_HEALTHY : lackOfHealth(tables, head, job);
  if (!runsToCompletion(job.Type))
    return lasting(`is a ${job.Type} job, which never completes; status = "healthy" would wait for it`);
  if (head.Status !== "dead") return NOT_COMPLETE;

  const work = allocationsSince(tables, job, job.Version - job.Scalings);
  if (work.some(awaitsReplacement)) return lasting("has failed");
  const isDone = (one: Allocation): boolean => one.ClientStatus === "complete" && !wasCutShort(one);
  return fills(job, work, isDone) && abandonedWork(tables, job).length === 0
    ? undefined
    : lasting("has ended without doing all its work");
}

/** What a sysbatch job was doing on nodes where it will not do it again. A batch job's is placed elsewhere. */
export function abandonedWork(tables: Tables, job: Job): Allocation[] {
  if (job.Type !== "sysbatch") return [];
  const work = allocationsSince(tables, job, job.Version - job.Scalings).sort(
    (a, b) => a.CreateIndex - b.CreateIndex || compareText(a.ID, b.ID),
  );
  return [...new Map(work.map((one) => [`${one.NodeID}\0${one.TaskGroup}`, one])).values()].filter(
    wasCutShort,
  );
}

/** One that is told to stop ends as complete too. */
function wasCutShort(one: Allocation): boolean {
  return (
    one.ClientStatus === "lost" || (one.DesiredStatus !== "run" && (isZero(one.TaskStates) || wasKilled(one)))
  );
}

function lackOfHealth(tables: Tables, head: JobHead, job: Job): Hindrance | undefined {
  const latest = latestDeployment(tables, head);
  if (latest?.JobCreateIndex === job.CreateIndex && latest.JobVersion === job.Version) {
    if (isActive(latest)) return NOT_HEALTHY;
    if (latest.Status === "failed") return lasting("has failed its deployment");
  }
  if (head.Status === "dead") return lasting("is dead");
  const own = allocationsSince(tables, job, job.Version).filter((one) => one.DesiredStatus === "run");
  // Outside a deployment, only a service's allocations are given a verdict.
  const isUp = ({ ClientStatus, DeploymentStatus, DeploymentID }: Allocation): boolean =>
    ClientStatus === "running" &&
    (DeploymentStatus?.Healthy ?? (job.Type !== "service" && DeploymentID === ""));
  const isSettling = runsOnEveryNode(job.Type) && own.some((one) => one.ClientStatus === "pending");
  return fills(job, own, isUp) && !isSettling ? undefined : NOT_HEALTHY;
}

function allocationsSince({ allocations }: Tables, job: Job, version: number): Allocation[] {
  return [...allocations.unordered("job", jobKey(refTo(job)))].filter(
    (one) => one.JobCreateIndex === job.CreateIndex && one.JobVersion >= version,
  );
}

/** Whether each group has its count of allocations that pass. */
function fills(job: Job, allocations: readonly Allocation[], passes: (one: Allocation) => boolean): boolean {
  const lacking = new Map(job.TaskGroups.map(({ Name, Count }) => [Name, Count]));
  for (const one of allocations)
    if (passes(one)) lacking.set(one.TaskGroup, (lacking.get(one.TaskGroup) ?? 0) - 1);
  return [...lacking.values()].every((count) => count <= 0);
}

/** The circle that a version would close, as in `"a" -> "b" -> "a"`. */
export function circleThrough(tables: Tables, { ID, Namespace, DependsOn }: Job): string | undefined {
  /** By each job that has been reached: the one that depends on it. */
  const reached = new Map(DependsOn?.map(({ Job: other }) => [other, ID]));
  for (const [JobID] of reached) {
    if (JobID === ID) {
      const circle = [ID];
      do circle.push(reached.get(circle.at(-1) ?? ID) ?? ID);
      while (circle.at(-1) !== ID);
      return circle.reverse().map(quote).join(" -> ");
    }
    for (const { Job: next } of currentJob(tables, { Namespace, JobID })?.DependsOn ?? [])
      if (!reached.has(next)) reached.set(next, JobID);
  }
  return undefined;
}

/** The IDs of the jobs in a namespace that others depend on. */
export function dependedOn(tables: Tables, namespace: string): Set<string> {
  const ids = new Set<string>();
  for (const version of tables.jobVersions.unordered("dependent", namespace))
    if (version === currentJob(tables, refTo(version)))
      for (const one of version.DependsOn ?? []) ids.add(one.Job);
  return ids;
}
