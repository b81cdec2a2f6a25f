// What scheduling makes of jobs: evaluations, allocations and deployments.
import type { Deployment, Evaluation } from "@drover/model";
import { blocking, json, listing, namespaced, type Operation } from "../operation.js";
import { flag, required, text } from "../params.js";
import type { AllocationStub, AllocationView } from "../views/allocations.js";
import type { EvaluationView } from "../views/evaluations.js";

const reads = { kind: "read", permission: "namespace:read-job" } as const;
const ofMany = { ...blocking, ...namespaced, ...listing };
const ofOne = { ...blocking, id: required() };

export const schedulingOperations = {
  "evaluations.list": {
    ...reads,
    route: "GET /v1/evaluations",
    params: { ...ofMany, job: text(), status: text() },
    returns: json<Evaluation[]>(),
  },
  "evaluations.count": {
    ...reads,
    route: "GET /v1/evaluations/count",
    params: {
      ...blocking,
      ...namespaced,
      prefix: text(),
      job: text(),
      status: text(),
      filter: listing.filter,
    },
    returns: json<{ readonly Count: number }>(),
  },
  "evaluations.read": {
    ...reads,
    route: "GET /v1/evaluation/:id",
    permission: "evaluation:read-job",
    params: { ...ofOne, related: flag() },
    returns: json<EvaluationView>(),
  },
  "evaluations.allocations": {
    ...reads,
    route: "GET /v1/evaluation/:id/allocations",
    permission: "evaluation:read-job",
    params: ofOne,
    returns: json<AllocationStub[]>(),
  },
  "allocations.list": {
    ...reads,
    route: "GET /v1/allocations",
    params: { ...ofMany, resources: flag(), task_states: flag(true) },
    returns: json<AllocationStub[]>(),
  },
  "allocations.read": {
    ...reads,
    route: "GET /v1/allocation/:id",
    permission: "allocation:read-job",
    params: ofOne,
    returns: json<AllocationView>(),
  },
  "deployments.list": {
    ...reads,
    route: "GET /v1/deployments",
    params: ofMany,
    returns: json<Deployment[]>(),
  },
  "deployments.read": {
    ...reads,
    route: "GET /v1/deployment/:id",
    permission: "deployment:read-job",
    params: ofOne,
    returns: json<Deployment>(),
  },
  "deployments.allocations": {
    ...reads,
    route: "GET /v1/deployment/allocations/:id",
    permission: "deployment:read-job",
    params: ofOne,
    returns: json<AllocationStub[]>(),
  },
} as const satisfies Record<string, Operation>;
