// What servers add to a job, so that the scheduler and the clients need not infer it.
import { type Job, usesConnect, withConnect } from "@drover/model";
import { withConsulIdentities, withPartitionConstraints } from "../consul/implied.js";
import type { ServerContext } from "../context.js";
import { standsInForConsul, withServiceConstraints } from "../services/admission.js";
import { withVault } from "../vault/implied.js";

/** Doing it again changes nothing, since a stored job can be read back and submitted. Throws "invalid". */
type Step = (job: Job, context: ServerContext) => Job;

const steps: readonly Step[] = [
  (job) => (job.TaskGroups.some(usesConnect) ? { ...job, TaskGroups: job.TaskGroups.map(withConnect) } : job),
  (job, context) => withServiceConstraints(job, standsInForConsul(context)),
  withPartitionConstraints,
  (job, { options }) => withConsulIdentities(job, options.consulIdentities),
  (job, { options }) => withVault(job, options.vault),
];

export function withImplied(context: ServerContext, job: Job): Job {
  return steps.reduce((sofar, step) => step(sofar, context), job);
}
