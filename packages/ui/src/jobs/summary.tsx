import type { GroupSummary } from "@drover/model";
import type { JobStub } from "@drover/sdk/browser";
import type { JSX } from "preact";
import { Bar, type Share } from "../parts/marks.js";

export function jobStatusOf({ Stop, Status }: Pick<JobStub, "Stop" | "Status">): string {
  return Stop ? (Status === "dead" ? "stopped" : "stopping") : Status;
}

export function kindOf({
  Type,
  Periodic,
  ParameterizedJob,
}: {
  Type: string;
  Periodic: unknown;
  ParameterizedJob: unknown;
}): string {
  return `${ParameterizedJob ? "parameterized " : Periodic ? "periodic " : ""}${Type}`;
}

/** Of work that ends, it shows how that ended. A service's past failures would hide how it is now, unless it has nothing else. */
export function GroupsBar({ groups, type }: { groups: readonly GroupSummary[]; type: string }): JSX.Element {
  const live = ["Running", "Starting", "Queued", "Unknown"] as const;
  const isOver = type.endsWith("batch") || groups.every((group) => live.every((key) => group[key] === 0));
  const keys = isOver ? ([...live, "Complete", "Failed", "Lost"] as const) : live;
  return (
    <Tally
      shares={keys.map((key) => ({
        name: key.toLowerCase(),
        count: groups.reduce((sum, group) => sum + group[key], 0),
      }))}
    />
  );
}

export function SummaryBar({ job }: { job: JobStub }): JSX.Element {
  const { Summary, Children } = job.JobSummary;
  if (!job.Periodic && !job.ParameterizedJob)
    return <GroupsBar groups={Object.values(Summary)} type={job.Type} />;
  const { Running, Pending, Dead } = Children;
  return (
    <Tally
      shares={[
        { name: "running", count: Running },
        { name: "pending", count: Pending },
        { name: "ended", count: Dead },
      ]}
    />
  );
}

function Tally({ shares }: { shares: readonly Share[] }): JSX.Element {
  const said = shares.flatMap(({ name, count }) =>
    count > 0 ? `${count.toLocaleString("en")} ${name}` : [],
  );
  return (
    <span class="meter">
      <span>{said.join(", ") || "None"}</span>
      <Bar shares={shares} />
    </span>
  );
}
