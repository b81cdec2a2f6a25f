// What servers add to a job, so that the scheduler and the clients need not infer it.
import type { Job } from "@drover/model";
import type { ServerContext } from "../context.js";
import { withServiceConstraints } from "../services/admission.js";

/** Doing it again changes nothing, since a stored job can be read back and submitted. Throws "invalid". */
type Step = (job: Job, context: ServerContext) => Job;

const steps: readonly Step[] = [
  (job, { options }) => withServiceConstraints(job, options.servesConsul ?? false),
];

export function withImplied(context: ServerContext, job: Job): Job {
  return steps.reduce((sofar, step) => step(sofar, context), job);
}
