import { reasonsIn } from "@drover/model";
import type { JSX } from "preact";
import { AllocationList } from "../allocations/list.js";
import { useQuery } from "../live/query.js";
import { useSession } from "../live/session.js";
import { shortId } from "../parts/format.js";
import { equals, LongList, type Only } from "../parts/long-list.js";
import { Badge, IdLink, Time } from "../parts/marks.js";
import { Facts, Page } from "../parts/page.js";
import { Loaded } from "../parts/states.js";
import { Table } from "../parts/table.js";
import { paths } from "../routing/paths.js";
import { PlacementFailures } from "./failures.js";

export function EvaluationsPage(): JSX.Element {
  return (
    <Page title="Evaluations">
      <EvaluationList />
    </Page>
  );
}

export function EvaluationList({ only }: { only?: Only }): JSX.Element {
  return (
    <LongList
      operation="evaluations.list"
      list={(drover, paging, options) => drover.evaluations.list(paging, options)}
      on="Evaluation"
      only={only}
      searched={["ID", "JobID", "TriggeredBy"]}
      hint="Filter by ID, job or cause"
      statusField="Status"
      statuses={["pending", "blocked", "complete", "failed", "canceled"]}
    >
      {(rows, isFiltered) => (
        <Table
          rows={rows}
          keyOf={({ ID }) => ID}
          empty={isFiltered ? "No evaluation matches." : "There are no evaluations."}
          columns={[
            { title: "Evaluation", cell: ({ ID }) => <IdLink id={ID} to={paths.evaluation} /> },
            !only && {
              title: "Job",
              cell: ({ JobID, Namespace }) => <a href={paths.job(JobID, Namespace)}>{JobID}</a>,
            },
            { title: "Status", cell: ({ Status }) => <Badge status={Status} /> },
            {
              title: "Cause",
              isMinor: true,
              cell: ({ TriggeredBy }) => <span class="whole">{TriggeredBy}</span>,
            },
            {
              title: "Could not place",
              isMinor: true,
              cell: ({ FailedTGAllocs }) => Object.values(FailedTGAllocs).flatMap(reasonsIn).at(-1),
            },
            { title: "Made", isMinor: true, cell: ({ CreateTime }) => <Time at={CreateTime} /> },
          ]}
        />
      )}
    </LongList>
  );
}

export function EvaluationPage({ id }: { id: string }): JSX.Element {
  const { lacks } = useSession();
  const query = useQuery((drover, options) => drover.evaluations.read({ id }, options), [id], {
    on: [`Evaluation:${id}`],
    lack: lacks("evaluations.read"),
  });
  const link = (other: string, to = paths.evaluation): JSX.Element | false =>
    other !== "" && <IdLink id={other} to={to} />;
  return (
    <Page
      title={`Evaluation ${shortId(id)}`}
      within={[["Evaluations", "/ui/evaluations"]]}
      status={query.value && <Badge status={query.value.Status} />}
    >
      <Loaded query={query}>
        {(one) => (
          <>
            <Facts
              facts={{
                Job: <a href={paths.job(one.JobID, one.Namespace)}>{one.JobID}</a>,
                Cause: one.TriggeredBy,
                Note: one.StatusDescription,
                Priority: one.Priority,
                Made: <Time at={one.CreateTime} />,
                Due: one.WaitUntil && <Time at={one.WaitUntil} />,
                Client: link(one.NodeID, paths.client),
                Deployment: link(one.DeploymentID, paths.deployment),
                Follows: link(one.PreviousEval),
                "Followed by": link(one.NextEval),
                "Left to": link(one.BlockedEval),
              }}
            />
            <PlacementFailures failures={one.FailedTGAllocs} />
            <AllocationList
              only={{ namespace: one.Namespace, filter: equals("EvalID", id), key: one.JobID }}
              omit="Job"
            />
          </>
        )}
      </Loaded>
    </Page>
  );
}
