import type { Deployment } from "@drover/sdk/browser";
import type { JSX } from "preact";
import { AllocationList } from "../allocations/list.js";
import { useQuery } from "../live/query.js";
import { useSession } from "../live/session.js";
import { shortId } from "../parts/format.js";
import { equals, LongList, type Only } from "../parts/long-list.js";
import { IdLink, Time } from "../parts/marks.js";
import { Page } from "../parts/page.js";
import { Loaded } from "../parts/states.js";
import { Table } from "../parts/table.js";
import { paths } from "../routing/paths.js";
import { DeploymentBadge, Progress, Rollout } from "./rollout.js";

export function DeploymentsPage(): JSX.Element {
  return (
    <Page title="Deployments">
      <DeploymentList />
    </Page>
  );
}

export function DeploymentList({ only }: { only?: Only }): JSX.Element {
  return (
    <LongList
      operation="deployments.list"
      list={(drover, paging, options) => drover.deployments.list(paging, options)}
      on="Deployment"
      only={only}
      searched={["ID", "JobID"]}
      hint="Filter by ID or job"
      statusField="Status"
      statuses={["running", "paused", "successful", "failed", "cancelled"]}
    >
      {(rows, isFiltered) => (
        <DeploymentTable
          deployments={rows}
          empty={isFiltered ? "No deployment matches." : "There are no deployments."}
        />
      )}
    </LongList>
  );
}

export function DeploymentTable({
  deployments,
  empty,
}: {
  deployments: readonly Deployment[];
  empty: string;
}): JSX.Element {
  return (
    <Table
      rows={deployments}
      keyOf={({ ID }) => ID}
      empty={empty}
      columns={[
        { title: "Deployment", cell: ({ ID }) => <IdLink id={ID} to={paths.deployment} /> },
        { title: "Job", cell: ({ JobID, Namespace }) => <a href={paths.job(JobID, Namespace)}>{JobID}</a> },
        { title: "Version", isMinor: true, cell: ({ JobVersion }) => JobVersion },
        { title: "Status", cell: (deployment) => <DeploymentBadge deployment={deployment} /> },
        {
          title: "Progress",
          isMinor: true,
          cell: ({ TaskGroups }) => <Progress groups={Object.values(TaskGroups)} />,
        },
        { title: "Began", isMinor: true, cell: ({ CreateTime }) => <Time at={CreateTime} /> },
      ]}
    />
  );
}

export function DeploymentPage({ id }: { id: string }): JSX.Element {
  const { lacks } = useSession();
  const query = useQuery((drover, options) => drover.deployments.read({ id }, options), [id], {
    on: [`Deployment:${id}`],
    lack: lacks("deployments.read"),
  });
  const { value } = query;
  return (
    <Page
      title={`Deployment ${shortId(id)}`}
      within={
        value
          ? [
              ["Jobs", "/ui/jobs"],
              [value.JobID, paths.job(value.JobID, value.Namespace)],
            ]
          : []
      }
    >
      <Loaded query={query}>
        {(deployment) => (
          <>
            <Rollout deployment={deployment} />
            <AllocationList
              only={{ namespace: deployment.Namespace, filter: equals("DeploymentID", id), key: id }}
              omit="Job"
            />
          </>
        )}
      </Loaded>
    </Page>
  );
}
