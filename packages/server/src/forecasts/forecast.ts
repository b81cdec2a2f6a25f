// From a what-if question to its scenarios, and their outcomes.
import type { BodyOf } from "@drover/api";
import { DroverError } from "@drover/base";
import type { Forecast, Job, Node, ScenarioForecast } from "@drover/model";
import { type Rehearsal, whatIf } from "@drover/scheduler";
import { nodeNamed, nodesByValueOf, nodesWhere } from "./choosing-nodes.js";

export type Question = BodyOf<"simulations.whatIf">;

/** `job` is the question's, once it has been admitted. */
export function* forecast(
  rehearsal: Rehearsal,
  question: Question,
  job: Job | undefined,
): Generator<void, Forecast> {
  const { LoseNodes, Lose, DrainNodes, AddNodes, Like, Each } = question;
  const { tables } = rehearsal;
  const named = (name: string): Node => nodeNamed(tables, name);
  const lost = [...LoseNodes.map(named), ...(Lose === "" ? [] : nodesWhere(tables, Lose))];
  const drained = [...new Set(DrainNodes.map(named))];
  const added = AddNodes > 0 ? { count: AddNodes, like: named(Like) } : undefined;
  if (lost.length + drained.length === 0 && !added && !job && Each === "")
    throw new DroverError("invalid", "The question changes nothing.", {
      hint: "Name nodes to lose, drain or add, or a job to run.",
    });

  const Scenarios: ScenarioForecast[] = [];
  for (const [Value, more] of Each === "" ? [["", []] as const] : nodesByValueOf(tables, Each)) {
    const outcome = yield* whatIf(rehearsal, { lost: [...new Set([...lost, ...more])], drained, added, job });
    Scenarios.push({ Value, ...outcome, HiddenJobs: 0 });
  }
  return { Fits: Scenarios.every(({ Fits }) => Fits), Scenarios };
}
