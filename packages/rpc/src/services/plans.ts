import type { Plan } from "@drover/model";
import { sharedMethod } from "../calls/batches.js";
import { drover } from "../generated/messages.js";

export interface PlanSubmission {
  readonly Plan: Plan;
  /** Of the evaluation's lease. */
  readonly Token: string;
}

/** Answers with the index of the plan's entry. A plan that no longer fits the state is a "conflict". */
export const submitPlan = sharedMethod<PlanSubmission, { readonly Index: number }>(
  "Plans/Submit",
  "servers",
  drover.v1.PlanCalls,
  drover.v1.PlanReplies,
);
