import type { JobStub } from "@drover/sdk/browser";
import type { JSX } from "preact";
import { useQuery } from "../live/query.js";
import { useSession } from "../live/session.js";
import { Button } from "../parts/actions.js";
import { Choice, Filters } from "../parts/filters.js";
import { includesText } from "../parts/format.js";
import { equals } from "../parts/long-list.js";
import { Badge, Time } from "../parts/marks.js";
import { Page, Section } from "../parts/page.js";
import { Loaded } from "../parts/states.js";
import { Table } from "../parts/table.js";
import { type Named, paths } from "../routing/paths.js";
import { navigate, useParam } from "../routing/place.js";
import { jobStatusOf, kindOf, SummaryBar } from "./summary.js";

const CHANGES = ["Job", "Allocation", "Evaluation"];

export function JobsPage(): JSX.Element {
  const { namespace, lacks } = useSession();
  const [[text], [type], [status]] = [useParam("q"), useParam("type"), useParam("status")];
  const query = useQuery((drover, options) => drover.jobs.list({ namespace }, options), [namespace], {
    on: CHANGES,
    lack: lacks("jobs.list", { namespace }),
  });
  const isWanted = (job: JobStub): boolean =>
    includesText(text, job.Name, job.ID) &&
    ["", ...kindOf(job).split(" ")].includes(type) &&
    ["", jobStatusOf(job)].includes(status);
  const run = (
    <Button
      label="Run a Job"
      kind="primary"
      lack={lacks("jobs.register", { namespace })}
      onClick={() => navigate("/ui/jobs/run")}
    />
  );
  return (
    <Page title="Jobs" actions={run}>
      <section class="card">
        <Filters hint="Filter by name">
          <Choice
            name="type"
            choices={["service", "batch", "system", "sysbatch", "periodic", "parameterized"]}
          />
          <Choice name="status" choices={["running", "pending", "dead", "stopped"]} />
        </Filters>
        <Loaded query={query}>
          {(jobs) => (
            <JobTable
              jobs={withoutChildren(jobs).filter(isWanted)}
              empty={jobs.length > 0 ? "No job matches." : "There are no jobs yet."}
            />
          )}
        </Loaded>
      </section>
    </Page>
  );
}

/** They are on their parent's page, unless it has been purged. */
function withoutChildren(jobs: readonly JobStub[]): JobStub[] {
  const keys = new Set(jobs.map(({ Namespace, ID }) => `${Namespace}/${ID}`));
  return jobs.filter(({ Namespace, ParentID }) => !keys.has(`${Namespace}/${ParentID}`));
}

export function Children({ id, namespace }: Named): JSX.Element {
  const { lacks } = useSession();
  const query = useQuery(
    (drover, options) =>
      drover.jobs.list({ namespace, prefix: `${id}/`, filter: equals("ParentID", id) }, options),
    [id, namespace],
    { on: CHANGES, lack: lacks("jobs.list", { namespace }) },
  );
  return (
    <Section title="Children">
      <Loaded query={query}>
        {(jobs) => (
          <JobTable
            jobs={jobs.toSorted((a, b) => b.CreateIndex - a.CreateIndex)}
            empty="It has launched none that are still kept."
          />
        )}
      </Loaded>
    </Section>
  );
}

function JobTable({ jobs, empty }: { jobs: readonly JobStub[]; empty: string }): JSX.Element {
  return (
    <Table
      rows={jobs}
      keyOf={({ Namespace, ID }) => `${Namespace}/${ID}`}
      empty={empty}
      columns={[
        {
          title: "Name",
          order: ({ Name }) => Name,
          cell: ({ ID, Name, Namespace }) => <a href={paths.job(ID, Namespace)}>{Name}</a>,
        },
        { title: "Status", order: jobStatusOf, cell: (job) => <Badge status={jobStatusOf(job)} /> },
        { title: "Work", cell: (job) => <SummaryBar job={job} /> },
        { title: "Type", isMinor: true, order: kindOf, cell: kindOf },
        {
          title: "Namespace",
          isMinor: true,
          order: ({ Namespace }) => Namespace,
          cell: ({ Namespace }) => Namespace,
        },
        {
          title: "Submitted",
          isMinor: true,
          order: ({ SubmitTime }) => 0 - SubmitTime,
          cell: ({ SubmitTime }) => <Time at={SubmitTime} />,
        },
      ]}
    />
  );
}
