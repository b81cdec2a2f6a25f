import { seconds, unixNanos } from "@drover/base";
import type { Allocation } from "@drover/sdk/browser";
import type { JSX } from "preact";
import { useQuery } from "../live/query.js";
import { Badge, Time } from "../parts/marks.js";
import { Section } from "../parts/page.js";
import { Table } from "../parts/table.js";

export function Checks({
  allocation: { ID: id, JobID, ClientStatus },
}: {
  allocation: Allocation;
}): JSX.Element | null {
  const runs = ClientStatus === "running";
  const { value: checks = [] } = useQuery(
    async (drover, options) => (runs ? Object.values(await drover.allocations.checks({ id }, options)) : []),
    [id, runs],
    {
      on: [`Service:${JobID}`],
      everyMs: 5000,
    },
  );
  if (checks.length === 0) return null;
  return (
    <Section title="Checks">
      <Table
        rows={checks}
        keyOf={({ ID }) => ID}
        empty=""
        columns={[
          { title: "Check", cell: ({ Check }) => Check },
          { title: "Service", isMinor: true, cell: ({ Service }) => Service },
          { title: "Status", cell: ({ Status }) => <Badge status={Status} /> },
          { title: "Output", cell: ({ Output }) => <span class="text">{Output}</span> },
          {
            title: "Ran",
            isMinor: true,
            cell: ({ Timestamp }) => <Time at={unixNanos(seconds(Timestamp))} />,
          },
        ]}
      />
    </Section>
  );
}
