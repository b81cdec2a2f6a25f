import {
  bool,
  type Deployment,
  type Evaluation,
  type Field,
  int,
  type Job,
  one,
  opaque,
  string,
  stringMap,
  Submission,
  type WrittenJob,
} from "@drover/model";
import { blocking, envelope, json, listing, namespaced, type Operation, requestBody } from "../operation.js";
import { count, flag, required, text } from "../params.js";
import type { AllocationStub } from "../views/allocations.js";
import type {
  JobAction,
  JobPlan,
  JobReceipt,
  JobStatus,
  JobStub,
  JobSummaryView,
  JobValidation,
} from "../views/jobs.js";
import { CONSULTATION_MS } from "../consultation.js";

const carriesJob = {
  // Parsed apart, so that its problems are told in the job's own terms.
  Job: opaque() as Field<WrittenJob>,
  ...envelope,
  /** For Sentinel policies, of which there are none. */
  PolicyOverride: bool(),
};

const Registration = requestBody({
  ...carriesJob,
  Submission: one(Submission),
  /** Register only if the job is at `JobModifyIndex`; 0 means that it must not exist. */
  EnforceIndex: bool(),
  JobModifyIndex: int({ min: 0 }),
  /** 0 takes the job's priority. */
  EvalPriority: int({ min: 0, max: 100 }),
  /** Groups that the job already has keep their counts. */
  PreserveCounts: bool(),
  /** Tasks that it already has keep their resources. */
  PreserveResources: bool(),
});

const registers = {
  kind: "write",
  permission: "job:register-job",
  body: Registration,
  consults: CONSULTATION_MS,
  returns: json<JobReceipt>(),
} as const;

const readsJob = { kind: "read", permission: "namespace:read-job" } as const;
const ofJob = { ...blocking, ...namespaced, id: required() };

export const jobOperations = {
  "jobs.list": {
    kind: "read",
    route: "GET /v1/jobs",
    permission: "namespace:list-jobs",
    params: { ...blocking, ...namespaced, ...listing, meta: flag() },
    returns: json<JobStub[]>(),
  },
  /** Each job with its allocations and its deployment, for pages that show many at once. */
  "jobs.statuses": {
    kind: "read",
    route: "GET /v1/jobs/statuses",
    permission: "namespace:read-job",
    params: { ...blocking, ...namespaced, ...listing, include_children: flag() },
    returns: json<JobStatus[]>(),
  },
  "jobs.register": { ...registers, route: "PUT /v1/jobs", params: { namespace: text() } },
  "jobs.update": { ...registers, route: "PUT /v1/job/*id", params: { namespace: text(), id: required() } },
  "jobs.plan": {
    kind: "write",
    route: "PUT /v1/job/*id/plan",
    permission: "job:plan-job",
    params: { namespace: text(), id: required() },
    body: requestBody({ ...carriesJob, Diff: bool() }),
    returns: json<JobPlan>(),
  },
  "jobs.stop": {
    kind: "write",
    route: "DELETE /v1/job/*id",
    permission: "namespace:deregister-job",
    alsoNeeds: ({ purge }) => (purge ? "namespace:purge-job" : undefined),
    params: {
      ...namespaced,
      id: required(),
      purge: flag(),
      eval_priority: count(0),
      no_shutdown_delay: flag(),
    },
    returns: json<JobReceipt>(),
  },
  "jobs.evaluate": {
    kind: "write",
    route: "PUT /v1/job/*id/evaluate",
    permission: "namespace:evaluate-job",
    params: { ...namespaced, id: required() },
    body: requestBody({
      JobID: string(),
      EvalOptions: one(requestBody({ ForceReschedule: bool() })).default({}),
      ...envelope,
    }),
    isBodyOptional: true,
    returns: json<JobReceipt>(),
  },
  "jobs.validate": {
    kind: "read",
    route: "PUT /v1/validate/job",
    permission: "job:read-job",
    params: { ...blocking, namespace: text() },
    body: requestBody(carriesJob),
    returns: json<JobValidation>(),
  },
  "jobs.parse": {
    kind: "agent",
    route: "PUT /v1/jobs/parse",
    permission: "namespace:parse-job",
    params: namespaced,
    body: requestBody({
      JobHCL: string().required(),
      Variables: string(),
      VariableFlags: stringMap(),
      Canonicalize: bool(),
      HCLv1: bool(),
    }),
    returns: json<WrittenJob>(),
  },
  "jobs.read": { ...readsJob, route: "GET /v1/job/*id", params: ofJob, returns: json<Job>() },
  "jobs.summary": {
    ...readsJob,
    route: "GET /v1/job/*id/summary",
    params: ofJob,
    returns: json<JobSummaryView>(),
  },
  "jobs.actions": {
    ...readsJob,
    route: "GET /v1/job/*id/actions",
    params: ofJob,
    returns: json<JobAction[]>(),
  },
  "jobs.submission": {
    ...readsJob,
    route: "GET /v1/job/*id/submission",
    params: { ...ofJob, version: count(null) },
    returns: json<Submission>(),
  },
  "jobs.allocations": {
    ...readsJob,
    route: "GET /v1/job/*id/allocations",
    /** With `all`, those of earlier jobs of the same name too. */
    params: { ...ofJob, all: flag() },
    returns: json<AllocationStub[]>(),
  },
  "jobs.evaluations": {
    ...readsJob,
    route: "GET /v1/job/*id/evaluations",
    params: ofJob,
    returns: json<Evaluation[]>(),
  },
  "jobs.deployments": {
    ...readsJob,
    route: "GET /v1/job/*id/deployments",
    params: { ...ofJob, all: flag() },
    returns: json<Deployment[]>(),
  },
  "jobs.latestDeployment": {
    ...readsJob,
    route: "GET /v1/job/*id/deployment",
    params: ofJob,
    returns: json<Deployment | null>(),
  },
} as const satisfies Record<string, Operation>;
