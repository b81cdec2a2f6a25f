// What the state must allow before a job can run. It is judged in `apply`, so that no deletion can slip in between.
import { DroverError, quote } from "@drover/base";
import { breachesOf, isActive, type Job, jobKey } from "@drover/model";
import { circleThrough } from "./dependencies.js";
import { versionOf } from "./jobs.js";
import type { JobHead, Tables } from "./tables/tables.js";

/** For a version that is about to become current. */
export function requireAdmissible(tables: Tables, job: Job): void {
  const objection = objectionTo(tables, job);
  if (objection) throw objection;
}

/** For whatever can revive a job: a dead one outlives its namespace and its pool. */
export function requireHome(tables: Tables, job: Job): void {
  const objection = missingHome(tables, job);
  if (objection) throw objection;
}

/** Why a version cannot become current, if it cannot. Tools look for the words of each refusal. */
export function objectionTo(tables: Tables, job: Job): DroverError | undefined {
  const namespace = tables.namespaces.get(job.Namespace);
  const breaches = namespace ? breachesOf(namespace, job) : [];
  return (
    missingHome(tables, job) ??
    circularWait(tables, job) ??
    (breaches.length > 0 ? new DroverError("invalid", breaches.join("\n")) : undefined)
  );
}

/** Whether its namespace and its pool must stay. A deployment that is under way can revive a job that is dead. */
export function needsHome(tables: Tables, head: JobHead): boolean {
  if (head.Status !== "dead") return true;
  return (
    !versionOf(tables, head).Stop && !tables.deployments.every("job", jobKey(head), (one) => !isActive(one))
  );
}

function circularWait(tables: Tables, job: Job): DroverError | undefined {
  const circle = job.DependsOn && circleThrough(tables, job);
  if (!circle) return undefined;
  return new DroverError("invalid", `depends_on would make a cycle: ${circle}`, {
    hint: "None of these could start. Take the dependency out of one of them.",
  });
}

function missingHome(
  { namespaces, nodePools }: Tables,
  { ID, Namespace, NodePool }: Job,
): DroverError | undefined {
  const namespace = namespaces.get(Namespace);
  if (namespace && nodePools.get(NodePool)) return undefined;
  const [missing, hint] = namespace
    ? [`node pool ${quote(NodePool)}`, "Start a client in it, or create it with `drover node pool apply`."]
    : [`namespace ${quote(Namespace)}`, "Create it with `drover namespace apply`."];
  return new DroverError("invalid", `job ${quote(ID)} is in nonexistent ${missing}`, { hint });
}
