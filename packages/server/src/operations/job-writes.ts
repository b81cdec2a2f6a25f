import {
  authorizeVolumes,
  describeWarnings,
  type InputOf,
  type JobReceipt,
  parseCarriedJob,
} from "@drover/api";
import { DroverError, quote } from "@drover/base";
import { type CommandResult, requireRegistrable } from "@drover/fsm";
import { withTemplatesChecked } from "@drover/jobspec/templates";
import { accepted, Job, type JobRef, levelNeededBy, tokensIn, withoutTokens } from "@drover/model";
import { withImplied } from "../admission/implied.js";
import { needsVetting, vet } from "../admission/vetting.js";
import type { ServerContext } from "../context.js";
import { ignoredMemoryLimits, requireOpenForWork } from "../scheduler-config/in-force.js";
import { noPathTo } from "../regions/destination.js";
import { consulAdvice, consulStandingIn } from "../services/admission.js";
import { requireLevel } from "../upgrades/levels.js";
import { vaultAdvice } from "../vault/implied.js";
import { dependencyAdvice, missingDrivers } from "./job-advice.js";
import { type JobParams, refOf } from "./reading.js";
import type { WriteContext, Written } from "./writing.js";

/** Each version is one log entry, and is sent whole to every node that runs it. */
const LARGEST_JOB_BYTES = 4 << 20;

interface CarriesJob {
  readonly params: JobParams | Pick<JobParams, "namespace">;
  readonly body: { readonly Job: unknown; readonly Namespace: string; readonly Region: string };
}

export const jobWrites = {
  "jobs.register": register,
  "jobs.update": register,

  async "jobs.stop"(
    { commit }: WriteContext,
    { params }: InputOf<"jobs.stop">,
  ): Promise<Written<JobReceipt>> {
    const { purge: Purge, eval_priority: EvalPriority, no_shutdown_delay: NoShutdownDelay } = params;
    if (EvalPriority > 100) throw new DroverError("invalid", "eval_priority must be between 1 and 100.");
    return jobReceipt(await commit("job.stop", { ...refOf(params), Purge, EvalPriority, NoShutdownDelay }));
  },

  async "jobs.evaluate"(
    { commit }: WriteContext,
    { params, body }: InputOf<"jobs.evaluate">,
  ): Promise<Written<JobReceipt>> {
    return jobReceipt(
      await commit("job.evaluate", { ...addressee(params, body.JobID), ...body.EvalOptions }),
    );
  },
};

async function register(
  context: WriteContext,
  input: InputOf<"jobs.register" | "jobs.update">,
): Promise<Written<JobReceipt>> {
  requireOpenForWork(context);
  const { spec, text, Warnings } = admit(context, input);
  authorizeVolumes(context.principal, spec);
  const tokens = tokensIn(input.body.Job);
  const Submission = input.body.Submission && withoutTokens(input.body.Submission, tokens, text);
  const { EnforceIndex, JobModifyIndex, EvalPriority, PreserveCounts, PreserveResources } = input.body;
  const CheckIndex = EnforceIndex ? JobModifyIndex : null;
  if (needsVetting(context, spec)) {
    // Vetting changes Consul, which a job that is bound to be refused must not.
    requireRegistrable(context.state.tables, spec, CheckIndex);
    await vet(context, spec, tokens);
  }
  const registration = { Job: text, Submission, CheckIndex, EvalPriority, PreserveCounts, PreserveResources };
  return jobReceipt(await context.commit("job.register", registration), Warnings);
}

/** The job in a request, complete and checked, in the namespace and region that it is to run in. */
export function admit(
  context: ServerContext & Pick<WriteContext, "isPlaced">,
  { params, body }: CarriesJob,
): { spec: Job; text: string; Warnings: string } {
  const parsed = withTemplatesChecked(parseCarriedJob(body), consulStandingIn(context));
  const job = withImplied(context, accepted("The job", parsed));
  requireLevel(context, levelNeededBy(Job, job));
  if ("id" in params) addressee(params, job.ID);

  const Namespace = params.namespace || body.Namespace || job.Namespace;
  const { region } = context.options.self;
  // With no other region known, nobody has looked into the body for one.
  if (!context.isPlaced && ![region, "global"].includes(body.Region || job.Region))
    throw noPathTo(body.Region || job.Region, [region]);
  const { tables } = context.state;
  const spec = { ...job, Namespace, Region: region };
  const advice = [
    ...dependencyAdvice(tables, spec, context.clock.now()),
    ...ignoredMemoryLimits(context, job),
    ...missingDrivers(tables, job),
    ...consulAdvice(tables, job),
    ...vaultAdvice(job),
  ];
  const warnings = [...parsed.warnings, ...advice.map((description) => ({ description }))];
  const text = JSON.stringify(spec);
  const bytes = Buffer.byteLength(text);
  if (bytes > LARGEST_JOB_BYTES)
    throw new DroverError(
      "too-large",
      `With its defaults filled in, the job takes ${bytes} bytes; the limit is ${LARGEST_JOB_BYTES >> 20} MiB.`,
    );
  return { spec, text, Warnings: describeWarnings(warnings) };
}

/** The job in the URL, whose ID the body may repeat. */
export function addressee(params: JobParams, repeated = ""): JobRef {
  if (repeated === "" || repeated === params.id) return refOf(params);
  throw new DroverError(
    "invalid",
    `Job ID ${quote(repeated)} does not match ${quote(params.id)} in the URL.`,
  );
}

export function jobReceipt(
  { index, result }: Written<CommandResult<"job.register">>,
  Warnings = "",
): Written<JobReceipt> {
  return {
    index,
    result: { EvalCreateIndex: result.EvalID === "" ? 0 : index, Index: index, Warnings, ...result },
  };
}
