import type { EvaluationStub, ParamsOf } from "@drover/api";
import { DroverError } from "@drover/base";
import type { Tables } from "@drover/fsm";
import type { Evaluation } from "@drover/model";
import { catalogs } from "../lists/catalogs.js";
import { page, type Query, select } from "../lists/listing.js";
import { allocationStub, allocationView, allocationStubber } from "../views/allocations.js";
import { found, type ReadHandlers, type Under } from "./reading.js";

export const schedulingReads: ReadHandlers<Under<"evaluations" | "allocations" | "deployments">> = {
  "evaluations.list": (tables, { params }, { rights }) =>
    page(tables, rights, catalogs.evaluations, evaluationQuery(params), (one) => one),

  "evaluations.count": (tables, { params }, { rights }) => ({
    Count: [...select(tables, rights, catalogs.evaluations, evaluationQuery(params))].length,
  }),

  "evaluations.read"(tables, { params }) {
    const evaluation = found(tables.evaluations.get(params.id), "eval");
    return params.related ? { ...evaluation, RelatedEvals: relatedTo(tables, evaluation) } : evaluation;
  },

  "evaluations.allocations": (tables, { params }) =>
    tables.allocations.by("evaluation", params.id).map((one) => allocationStub(tables, one)),

  "allocations.list": (tables, { params }, { rights }) =>
    page(tables, rights, catalogs.allocations, params, allocationStubber(tables, params)),

  "allocations.read": (tables, { params }) =>
    allocationView(tables, found(tables.allocations.get(params.id), "alloc")),

  "deployments.list": (tables, { params }, { rights }) =>
    page(tables, rights, catalogs.deployments, params, (one) => one),

  "deployments.read": (tables, { params }) => found(tables.deployments.get(params.id), "deployment"),

  "deployments.allocations": (tables, { params }) =>
    tables.allocations.by("deployment", params.id).map((one) => allocationStub(tables, one)),
};

function evaluationQuery({ job, status, ...query }: ParamsOf<"evaluations.count">): Query {
  if (query.filter !== "" && (job !== "" || status !== ""))
    throw new DroverError("invalid", "Filter expression cannot be used with other filter parameters", {
      hint: 'Put them in the filter, as in JobID == "web" and Status == "blocked".',
    });
  return { ...query, where: { JobID: job, Status: status } };
}

function relatedTo({ evaluations }: Tables, start: Evaluation): EvaluationStub[] {
  // A Set's iterator also visits what is added on the way.
  const reached = new Set([start]);
  for (const { PreviousEval, NextEval, BlockedEval } of reached) {
    for (const id of [PreviousEval, NextEval, BlockedEval]) {
      const linked = id !== "" && evaluations.get(id);
      if (linked) reached.add(linked);
    }
  }
  return [...reached]
    .slice(1)
    .map(({ FailedTGAllocs: _failed, QueuedAllocations: _queued, ...stub }) => stub);
}
