// What servers add to a job, so that the scheduler and the clients need not infer it.
import type { Tables } from "@drover/fsm";
import { type Job, usesConnect, withConnect } from "@drover/model";
import { withConsulIdentities, withPartitionConstraints } from "../consul/implied.js";
import type { ServerContext } from "../context.js";
import { hasConsul, standsInForConsul, withServiceConstraints } from "../services/admission.js";
import { withVault } from "../vault/implied.js";

/** Doing it again changes nothing, since a stored job can be read back and submitted. Throws "invalid". */
type Step = (job: Job, context: ServerContext) => Job;

const withProxies = (job: Job): Job =>
  job.TaskGroups.some(usesConnect) ? { ...job, TaskGroups: job.TaskGroups.map(withConnect) } : job;

const steps: readonly Step[] = [
  withProxies,
  (job, context) => withServiceConstraints(job, standsInForConsul(context)),
  withPartitionConstraints,
  (job, { options }) => withConsulIdentities(job, options.consulIdentities),
  (job, { options }) => withVault(job, options.vault),
];

export function withImplied(context: ServerContext, job: Job): Job {
  return steps.reduce((sofar, step) => step(sofar, context), job);
}

/** As much of that as bears on placement, and can be known without the servers' configuration. */
export function withImpliedOffline(tables: Tables, job: Job): Job {
  return withPartitionConstraints(withServiceConstraints(withProxies(job), !hasConsul(tables)));
}
