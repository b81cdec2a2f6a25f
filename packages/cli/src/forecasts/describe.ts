import { counted, quote } from "@drover/base";
import type { Forecast, JobForecast } from "@drover/sdk";
import { type Column, section, tableOf } from "../terminal/layout.js";
import { bold, styled, type Text } from "../terminal/text.js";

type Scenario = Forecast["Scenarios"][number];
type Count = "Moved" | "Replaced" | "Started" | "Stopped" | "Preempted" | "Unplaced";

interface Manner {
  readonly verbose: boolean;
  readonly each: string | undefined;
}

export function describeForecast({ Fits, Scenarios }: Forecast, manner: Manner): Text[] {
  const { each, verbose } = manner;
  if (!each) return Scenarios.flatMap((one) => [...describeScenario(one, manner), "", verdictOn(one)]);
  const failed = Scenarios.filter((one) => !one.Fits);
  return [
    ...tableOf(Scenarios, [
      [each, ({ Value }) => Value],
      ["Nodes Lost", ({ LostNodes }) => LostNodes],
      ...(["Moved", "Preempted", "Unplaced"] as const).map(
        (key) => [key, (one: Scenario) => total(one, key)] as const,
      ),
      ["Fits", (one) => (one.Fits ? "yes" : "no")],
    ]),
    ...(verbose ? Scenarios : failed).flatMap((one) =>
      section(`Losing ${each} ${quote(one.Value)}`, describeJobs(one, manner)),
    ),
    "",
    Fits
      ? styled("green", `Everything would fit after the loss of any one ${each}.`)
      : styled("red", `${failed.length} of ${Scenarios.length} losses would leave allocations with no node.`),
  ];
}

function describeScenario(scenario: Scenario, manner: Manner): Text[] {
  const { LostNodes, DrainedNodes, AddedNodes } = scenario;
  const changes = Object.entries({ lost: LostNodes, drained: DrainedNodes, added: AddedNodes })
    .filter(([, count]) => count > 0)
    .map(([fate, count]) => `${counted(count, "node")} ${fate}`);
  return [
    ...(changes.length > 0 ? [bold(`With ${changes.join(", ")}:`)] : []),
    ...describeJobs(scenario, manner),
  ];
}

function describeJobs({ Jobs, HiddenJobs }: Scenario, { verbose }: Manner): Text[] {
  const hidden =
    HiddenJobs > 0 ? [`This leaves out ${counted(HiddenJobs, "job")} that the token cannot read.`] : [];
  if (Jobs.length === 0) return hidden[0] ? hidden : ["No allocation would change."];
  const ifAny = (key: Count): Column<JobForecast> =>
    Jobs.some((job) => job[key] > 0) && ([key, (job: JobForecast) => job[key]] as const);
  const moves = Jobs.flatMap(({ Moves }) => Moves);
  return [
    ...tableOf(Jobs, [
      ["Job", ({ JobID }) => JobID],
      Jobs.some(({ Namespace }) => Namespace !== "default") && ["Namespace", ({ Namespace }) => Namespace],
      ["Moved", ({ Moved }) => Moved],
      ...(["Replaced", "Started", "Stopped"] as const).map(ifAny),
      ["Preempted", ({ Preempted }) => Preempted],
      [
        "Unplaced",
        ({ Unplaced, UnplacedNow }) => (UnplacedNow > 0 ? `${Unplaced} (${UnplacedNow} now)` : Unplaced),
      ],
    ]),
    ...hidden,
    ...section(
      "Allocations",
      verbose && moves[0]
        ? tableOf(
            moves,
            (["Name", "From", "To"] as const).map((key) => [key, (move) => move[key]]),
          )
        : [],
    ),
    ...Jobs.flatMap(({ JobID, Reasons }) =>
      section(
        `Why job ${quote(JobID)} would not fit:`,
        Reasons.map((one) => `  * ${one}`),
      ),
    ),
  ];
}

function verdictOn({ Fits, Jobs }: Scenario): Text {
  const unplaced = Jobs.reduce((sum, job) => sum + (job.Fits ? 0 : job.Unplaced), 0);
  if (!Fits)
    return styled(
      "red",
      `${unplaced > 0 ? counted(unplaced, "allocation") : "Some allocations"} would not fit.`,
    );
  const isShort = Jobs.some(({ Unplaced }) => Unplaced > 0);
  return styled("green", isShort ? "Everything that fits now would still fit." : "Everything would fit.");
}

function total({ Jobs }: Scenario, key: Count): number {
  return Jobs.reduce((sum, job) => sum + job[key], 0);
}
