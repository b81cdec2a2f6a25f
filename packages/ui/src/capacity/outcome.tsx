import type { Forecast, JobForecast } from "@drover/sdk/browser";
import type { JSX } from "preact";
import { counted } from "../parts/format.js";
import { Badge, Points } from "../parts/marks.js";
import { Section } from "../parts/page.js";
import { type Column, PAGE_ROWS, Table } from "../parts/table.js";
import { paths } from "../routing/paths.js";

type Scenario = Forecast["Scenarios"][number];

const COLUMNS: readonly Column<JobForecast>[] = [
  { title: "Job", cell: ({ JobID, Namespace }) => <a href={paths.job(JobID, Namespace)}>{JobID}</a> },
  { title: "Moved", cell: ({ Moved }) => Moved },
  ...(["Replaced", "Started", "Stopped", "Preempted"] as const).map((title) => ({
    title,
    cell: (job: JobForecast) => job[title],
    isMinor: true,
  })),
  {
    title: "Unplaced",
    cell: ({ Unplaced, UnplacedNow }) => (UnplacedNow > 0 ? `${Unplaced} (${UnplacedNow} now)` : Unplaced),
  },
];

/** Scenarios that do not fit come first. */
export function Outcome({ forecast: { Fits, Scenarios } }: { forecast: Forecast }): JSX.Element {
  const inOrder = Scenarios.toSorted((a, b) => Number(a.Fits) - Number(b.Fits));
  const failed = Scenarios.filter((one) => !one.Fits).length;
  const where = Scenarios.length > 1 ? ` after ${failed} of the ${Scenarios.length} losses` : "";
  return (
    <>
      <p class={`notice ${Fits ? "good" : "bad"}`} role="status">
        {Fits ? "Everything that fits now would still fit." : `Some allocations would not fit${where}.`}
        {Scenarios.length > PAGE_ROWS && ` The first ${PAGE_ROWS} are shown.`}
      </p>
      {inOrder.slice(0, PAGE_ROWS).map((scenario) => (
        <OneScenario key={scenario.Value} {...scenario} />
      ))}
    </>
  );
}

function OneScenario({ Value, LostNodes, Fits, Jobs, HiddenJobs }: Scenario): JSX.Element {
  return (
    <Section
      title={
        <>
          {Value ? `Losing ${Value}: ${counted(LostNodes, "client")}` : "By job"}
          <Badge status={Fits ? "fits" : "does not fit"} tone={Fits ? "good" : "bad"} />
        </>
      }
    >
      <Table rows={Jobs} columns={COLUMNS} keyOf={(_, at) => at} empty="No allocation would change." />
      {HiddenJobs > 0 && (
        <p class="notice warn">This leaves out {counted(HiddenJobs, "job")} that the token cannot read.</p>
      )}
      {Jobs.filter(({ Reasons }) => Reasons.length > 0).map(({ JobID, Reasons }, at) => (
        <div key={at} class="notice warn">
          <strong>Why {JobID} would not fit</strong>
          <Points points={Reasons} />
        </div>
      ))}
    </Section>
  );
}
