import type { Evaluation } from "@drover/sdk";
import { type Detail, inOrder, shortId, when } from "../terminal/format.js";
import { properties, section, tableOf } from "../terminal/layout.js";
import type { Text } from "../terminal/text.js";
import { placementFailures } from "./placement-failures.js";

export function failedToPlace({ FailedTGAllocs }: Evaluation): boolean {
  return inOrder(FailedTGAllocs).length > 0;
}

export function evaluationTable(evaluations: readonly Evaluation[], detail: Detail): string[] {
  return tableOf(evaluations, [
    ["ID", ({ ID }) => shortId(ID, detail)],
    ["Priority", ({ Priority }) => Priority],
    ["Triggered By", ({ TriggeredBy }) => TriggeredBy],
    ["Status", ({ Status }) => Status],
    ["Placement Failures", (one) => (one.Status === "blocked" ? "N/A - In Progress" : failedToPlace(one))],
  ]);
}

export function describeEvaluation(evaluation: Evaluation, detail: Detail): Text[] {
  return [
    ...properties([
      ["ID", shortId(evaluation.ID, detail)],
      ["Create Time", when(evaluation.CreateTime, detail)],
      ["Modify Time", when(evaluation.ModifyTime, detail)],
      ["Status", evaluation.Status],
      ["Status Description", evaluation.StatusDescription || evaluation.Status],
      ["Type", evaluation.Type],
      ["TriggeredBy", evaluation.TriggeredBy],
      ["Job ID", evaluation.JobID],
      ["Namespace", evaluation.Namespace],
      ["Priority", evaluation.Priority],
      ["Placement Failures", failedToPlace(evaluation)],
      ["Previous Eval", shortId(evaluation.PreviousEval, detail)],
      ["Next Eval", shortId(evaluation.NextEval, detail)],
      ["Blocked Eval", shortId(evaluation.BlockedEval, detail)],
    ]),
    ...section("Failed Placements", placementFailures(evaluation.FailedTGAllocs)),
  ];
}
