import type { AllocationStub } from "@drover/sdk/browser";
import type { JSX } from "preact";
import { LongList, type Only } from "../parts/long-list.js";
import { Badge, IdLink, Time } from "../parts/marks.js";
import { Page } from "../parts/page.js";
import { Table } from "../parts/table.js";
import { paths } from "../routing/paths.js";
import { statusOf } from "./status.js";

/** A column that would say the same in every row. */
type Omitted = "Job" | "Client";

export function AllocationsPage(): JSX.Element {
  return (
    <Page title="Allocations">
      <AllocationList />
    </Page>
  );
}

export function AllocationList({ only, omit }: { only?: Only; omit?: Omitted }): JSX.Element {
  return (
    <LongList
      title={only && "Allocations"}
      operation="allocations.list"
      list={(drover, paging, options) => drover.allocations.list(paging, options)}
      on="Allocation"
      only={only}
      searched={["ID", "Name", "NodeName"]}
      hint="Filter by ID, name or client"
      statusField="ClientStatus"
      statuses={["pending", "running", "complete", "failed", "lost", "unknown"]}
    >
      {(rows, isFiltered) => (
        <AllocationTable
          allocations={rows}
          omit={omit}
          empty={isFiltered ? "No allocation matches." : "There are no allocations."}
        />
      )}
    </LongList>
  );
}

export function AllocationTable({
  allocations,
  omit,
  empty,
}: {
  allocations: readonly AllocationStub[];
  omit?: Omitted | undefined;
  empty: string;
}): JSX.Element {
  const inJob = ({ Name, JobID }: AllocationStub): string => Name.slice(JobID.length + 1);
  return (
    <Table
      rows={allocations}
      keyOf={({ ID }) => ID}
      empty={empty}
      columns={[
        { title: "Allocation", cell: ({ ID }) => <IdLink id={ID} to={paths.allocation} /> },
        omit !== "Job" && {
          title: "Job",
          cell: ({ JobID, Namespace }) => <a href={paths.job(JobID, Namespace)}>{JobID}</a>,
        },
        { title: "Group", isMinor: omit !== "Job", cell: inJob },
        { title: "Status", cell: (allocation) => <Standing allocation={allocation} /> },
        { title: "Version", isMinor: true, cell: ({ JobVersion }) => JobVersion },
        omit !== "Client" && {
          title: "Client",
          isMinor: true,
          cell: ({ NodeID, NodeName }) => <a href={paths.client(NodeID)}>{NodeName}</a>,
        },
        { title: "Changed", isMinor: true, cell: ({ ModifyTime }) => <Time at={ModifyTime} /> },
      ]}
    />
  );
}

export function Standing({
  allocation,
}: {
  allocation: Pick<AllocationStub, "ClientStatus" | "DesiredStatus" | "TaskStates" | "DeploymentStatus">;
}): JSX.Element {
  const status = statusOf(allocation);
  const { Canary, Healthy } = allocation.DeploymentStatus ?? {};
  return (
    <span class="badges">
      <Badge status={status} />
      {Canary && <Badge status="canary" />}
      {status === "running" && Healthy === false && <Badge status="unhealthy" />}
    </span>
  );
}
