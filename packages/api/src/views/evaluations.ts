import type { Evaluation } from "@drover/model";

export type EvaluationStub = Omit<Evaluation, "FailedTGAllocs" | "QueuedAllocations">;

export interface EvaluationView extends Evaluation {
  /** Those linked to it through `PreviousEval`, `NextEval` and `BlockedEval`, if asked for. */
  readonly RelatedEvals?: readonly EvaluationStub[];
}
