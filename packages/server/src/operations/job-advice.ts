// What is worth a warning about a valid job, given the cluster that it is sent to.
import { closest, lookUp, quote, type UnixNanos } from "@drover/base";
import { dependencyJudge, type Tables, waitOnSubmission } from "@drover/fsm";
import { driverConfigs, isParent, type Job } from "@drover/model";

const BUILT_IN = Object.keys(driverConfigs);

/** Nodes may be yet to join, so it is no error. With none at all, a built-in driver gets the benefit of the doubt. */
export function missingDrivers({ nodes }: Tables, { TaskGroups }: Job): string[] {
  const missing = new Set(TaskGroups.flatMap(({ Tasks }) => Tasks.map(({ Driver }) => Driver)));
  if (nodes.size === 0) for (const name of BUILT_IN) missing.delete(name);
  const known = new Set(BUILT_IN);
  // It ends at the first node, in all but the clusters that it has something to say about.
  for (const { Drivers } of nodes.scan("")) {
    for (const name of missing) if (lookUp(Drivers, name)?.Detected) missing.delete(name);
    if (missing.size === 0) break;
    for (const name of Object.keys(Drivers)) known.add(name);
  }
  return Array.from(missing, (name) => {
    const meant = known.has(name) ? undefined : closest(name, known);
    return `No node has the driver ${quote(name)}.${meant ? ` Did you mean ${quote(meant)}?` : ""}`;
  });
}

/** The other jobs may be yet to be submitted or mended, so these are no errors either. */
export function dependencyAdvice(tables: Tables, job: Job, now: UnixNanos): string[] {
  if (!job.DependsOn || job.Stop) return [];
  const judge = dependencyJudge(tables);
  const hasStarted = !isParent(job) && !waitOnSubmission(tables, job, now);
  return job.DependsOn.flatMap((dependency) => {
    const hindrance = judge(job.Namespace, dependency);
    if (!hindrance || !(hasStarted || hindrance.isLasting)) return [];
    const said = `It depends on job ${quote(dependency.Job)}, which ${hindrance.text}.`;
    return hasStarted ? `${said} That holds nothing back, since this job has started already.` : said;
  });
}
