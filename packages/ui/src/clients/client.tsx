import { lookUp } from "@drover/base";
import { isSilent } from "@drover/model";
import type { Node } from "@drover/sdk/browser";
import type { JSX } from "preact";
import { AllocationList } from "../allocations/list.js";
import { useQuery } from "../live/query.js";
import { useSession } from "../live/session.js";
import { mebibytes, megahertz, shortId } from "../parts/format.js";
import { equals } from "../parts/long-list.js";
import { Badge, Tags, Time } from "../parts/marks.js";
import { Facts, Page, Section, Tabs } from "../parts/page.js";
import { Loaded } from "../parts/states.js";
import { Pairs, Table } from "../parts/table.js";
import { SAMPLE_MS, UsageCharts } from "../parts/usage.js";
import { Maintenance } from "./maintenance.js";
import { capacityOf, standingOf } from "./standing.js";

export function ClientPage({ id }: { id: string }): JSX.Element {
  const { lacks } = useSession();
  const query = useQuery((drover, options) => drover.nodes.read({ id }, options), [id], {
    on: [`Node:${id}`],
    lack: lacks("nodes.read"),
  });
  const { value } = query;
  return (
    <Page
      title={value?.Name ?? shortId(id)}
      within={[["Clients", "/ui/clients"]]}
      status={value && <Badge status={standingOf(value)} />}
      actions={value && <Maintenance node={value} />}
    >
      <Loaded query={query}>
        {(node) => (
          <Tabs
            tabs={{
              Overview: <Overview node={node} />,
              Events: <Events node={node} />,
              Attributes: <Attributes node={node} />,
            }}
          />
        )}
      </Loaded>
    </Page>
  );
}

function Overview({ node }: { node: Node }): JSX.Element {
  const { DrainStrategy: drain, LastDrain } = node;
  const { cpuMhz, memoryMiB } = capacityOf(node);
  return (
    <>
      {drain && (
        <p class="notice busy">
          It began to drain <Time at={drain.StartedAt} />.
          {drain.ForceDeadline && (
            <>
              {" "}
              What is left is stopped <Time at={drain.ForceDeadline} />.
            </>
          )}
          {drain.IgnoreSystemJobs && " System jobs stay."}
        </p>
      )}
      <Facts
        facts={{
          ID: <code title={node.ID}>{shortId(node.ID)}</code>,
          Address: node.HTTPAddr,
          Datacenter: node.Datacenter,
          Pool: node.NodePool,
          Class: node.NodeClass,
          Offers: `${megahertz(cpuMhz)}, ${mebibytes(memoryMiB)}`,
          Drivers: (
            <Tags tags={Object.keys(node.Drivers).filter((name) => lookUp(node.Drivers, name)?.Healthy)} />
          ),
          Eligibility: node.SchedulingEligibility,
          "Last drain": !drain && LastDrain && (
            <>
              {LastDrain.Status}, <Time at={LastDrain.UpdatedAt} />
            </>
          ),
        }}
      />
      {!isSilent(node) && node.HTTPAddr !== "" && <HostUsage node={node} />}
      <AllocationList only={{ namespace: "*", filter: equals("NodeID", node.ID) }} omit="Client" />
    </>
  );
}

function HostUsage({ node: { ID: node_id, NodeResources } }: { node: Node }): JSX.Element {
  const query = useQuery((drover, options) => drover.nodes.stats({ node_id }, options), [node_id], {
    everyMs: SAMPLE_MS,
  });
  return (
    <Section title="Usage of the machine">
      <Loaded query={query}>
        {(usage) => (
          <UsageCharts
            reading={usage}
            used={{ cpuMhz: usage.CPUTicksConsumed, memoryBytes: usage.Memory.Used }}
            limit={{ cpuMhz: NodeResources.Cpu.CpuShares, memoryBytes: usage.Memory.Total }}
            limitName="in all"
          />
        )}
      </Loaded>
    </Section>
  );
}

function Events({ node }: { node: Node }): JSX.Element {
  return (
    <section class="card">
      <Table
        rows={node.Events.toReversed()}
        keyOf={(_, i) => i}
        empty="Nothing has happened to it."
        columns={[
          { title: "When", cell: ({ Timestamp }) => <Time at={Timestamp} /> },
          { title: "Subsystem", isMinor: true, cell: ({ Subsystem }) => Subsystem },
          { title: "Message", cell: ({ Message }) => <span class="text">{Message}</span> },
          {
            title: "Details",
            isMinor: true,
            cell: ({ Details }) => (
              <Tags tags={Object.entries(Details ?? {}).map((pair) => pair.join(": "))} />
            ),
          },
        ]}
      />
    </section>
  );
}

function Attributes({
  node: { Drivers, HostVolumes, Meta, Attributes: attributes },
}: {
  node: Node;
}): JSX.Element {
  const volumes = Object.fromEntries(Object.values(HostVolumes).map(({ Name, Path }) => [Name, Path]));
  return (
    <>
      <Section title="Drivers">
        <Table
          rows={Object.entries(Drivers)}
          keyOf={([name]) => name}
          empty="It has none."
          columns={[
            { title: "Name", cell: ([name]) => name },
            {
              title: "Health",
              cell: ([, { Detected, Healthy }]) => (
                <Badge status={Detected ? (Healthy ? "healthy" : "unhealthy") : "not found"} />
              ),
            },
            {
              title: "Says",
              cell: ([, { HealthDescription }]) => <span class="text">{HealthDescription}</span>,
            },
          ]}
        />
      </Section>
      <Section title="Meta">
        <Pairs pairs={Meta} empty="It has none." />
      </Section>
      <Section title="Host volumes">
        <Pairs pairs={volumes} empty="It has none." />
      </Section>
      <Section title="Attributes">
        <Pairs pairs={attributes} empty="It has none." />
      </Section>
    </>
  );
}
