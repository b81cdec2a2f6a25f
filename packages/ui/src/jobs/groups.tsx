import { lookUp } from "@drover/base";
import type { TaskGroup } from "@drover/model";
import type { Job } from "@drover/sdk/browser";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useQuery } from "../live/query.js";
import { useSession } from "../live/session.js";
import { Field, TwoStep } from "../parts/actions.js";
import { mebibytes, megahertz } from "../parts/format.js";
import { Tags } from "../parts/marks.js";
import { Section } from "../parts/page.js";
import { Table } from "../parts/table.js";
import { GroupsBar } from "./summary.js";

export function Groups({ job }: { job: Job }): JSX.Element {
  const { ID: id, Namespace: namespace, Type } = job;
  const { value: summary } = useQuery(
    (drover, options) => drover.jobs.summary({ id, namespace }, options),
    [id, namespace],
    {
      on: [`Allocation:${id}`, `Evaluation:${id}`],
    },
  );
  const hasCounts = !Type.startsWith("sys");
  const total = ({ Tasks }: TaskGroup, key: "CPU" | "MemoryMB"): number =>
    Tasks.reduce((sum, { Resources }) => sum + Resources[key], 0);
  return (
    <Section title="Groups">
      <Table
        rows={job.TaskGroups}
        keyOf={({ Name }) => Name}
        empty=""
        columns={[
          { title: "Name", cell: ({ Name }) => Name },
          { title: "Count", isMinor: true, cell: ({ Count }) => (hasCounts ? Count : "Every node") },
          {
            title: "Allocations",
            cell: ({ Name }) =>
              summary && <GroupsBar groups={[lookUp(summary.Summary, Name) ?? []].flat()} type={Type} />,
          },
          {
            title: "Tasks",
            isMinor: true,
            cell: ({ Tasks }) => <Tags tags={Tasks.map(({ Name }) => Name)} />,
          },
          {
            title: "Each reserves",
            isMinor: true,
            cell: (group) => `${megahertz(total(group, "CPU"))}, ${mebibytes(total(group, "MemoryMB"))}`,
          },
          hasCounts && !job.Stop && { title: "", cell: (group) => <Scale job={job} group={group} /> },
        ]}
      />
    </Section>
  );
}

function Scale({
  job: { ID: id, Namespace: namespace },
  group: { Name: Group, Count, Scaling },
}: {
  job: Job;
  group: TaskGroup;
}): JSX.Element {
  const { drover, lacks } = useSession();
  const [typed, setTyped] = useState<string>();
  const wanted = typed ?? String(Count);
  const scale = (): Promise<unknown> =>
    drover.jobs
      .scale({ id, namespace, Target: { Group }, Count: Number(wanted), Message: "Scaled in the web UI" })
      .then(() => setTyped(undefined));
  return (
    <TwoStep label="Scale Group" lack={lacks("jobs.scale", { namespace })} act={scale}>
      <p>
        <strong>{Group}</strong> has a count of {Count}.
        {Scaling && ` Its policy allows ${Scaling.Min} to ${Scaling.Max}.`}
      </p>
      <Field label="New count" type="number" isRequired value={wanted} onChange={setTyped} />
    </TwoStep>
  );
}
