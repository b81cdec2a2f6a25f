import { lookUp } from "@drover/base";
import { isTerminal, peakOf } from "@drover/model";
import type { Allocation, AllocationUsage } from "@drover/sdk/browser";
import type { JSX } from "preact";
import { useQuery } from "../live/query.js";
import { useSession } from "../live/session.js";
import { TwoStep } from "../parts/actions.js";
import { byteSize, megahertz, MIB, shortId } from "../parts/format.js";
import { Badge, IdLink, Meter, Time } from "../parts/marks.js";
import { Facts, Page, Section, Tabs } from "../parts/page.js";
import { Loaded, Problem } from "../parts/states.js";
import { Table } from "../parts/table.js";
import { type Usage, UsageCharts } from "../parts/usage.js";
import { paths, withQuery } from "../routing/paths.js";
import { hostAndPort, Instances } from "../services/pages.js";
import { Checks } from "./checks.js";
import { Events } from "./events.js";
import { Files } from "./files.js";
import { Standing } from "./list.js";
import { crumbsOf, usageIn, useAllocation, useUsage } from "./reading.js";
import { taskStatusOf } from "./status.js";

export function AllocationPage({ id }: { id: string }): JSX.Element {
  const query = useAllocation(id);
  const { value } = query;
  return (
    <Page
      title={`Allocation ${shortId(id)}`}
      within={crumbsOf(value)}
      status={value && <Standing allocation={value} />}
      actions={value && !isTerminal(value) && <Actions allocation={value} />}
    >
      <Loaded query={query}>
        {(allocation) => (
          <Tabs
            tabs={{
              Overview: <Overview allocation={allocation} />,
              Files: <Files allocation={allocation} root="" />,
            }}
          />
        )}
      </Loaded>
    </Page>
  );
}

function Actions({
  allocation: { ID: id, Name, Namespace: namespace },
}: {
  allocation: Allocation;
}): JSX.Element {
  const { drover, lacks } = useSession();
  return (
    <>
      <TwoStep
        label="Restart Alloc"
        lack={lacks("allocations.restart", { namespace })}
        act={() => drover.allocations.restart({ id })}
      >
        <p>
          The running tasks of <strong>{Name}</strong> restart where they are.
        </p>
      </TwoStep>
      <TwoStep
        label="Stop Alloc"
        kind="danger"
        lack={lacks("allocations.stop", { namespace })}
        act={() => drover.allocations.stop({ id })}
      >
        <p>
          <strong>{Name}</strong> stops, and the scheduler replaces it.
        </p>
      </TwoStep>
    </>
  );
}

function Overview({ allocation }: { allocation: Allocation }): JSX.Element {
  const { ID: id, AllocatedResources, DeploymentID, PreviousAllocation, NextAllocation } = allocation;
  const { value: usage, error } = useUsage(allocation);
  const { value: services = [] } = useQuery(
    (drover, options) => drover.services.ofAllocation({ id }, options),
    [id],
    { on: [`Service:${allocation.JobID}`] },
  );
  const { cpuMhz, memoryMiB } = peakOf(AllocatedResources);
  const { Ports } = AllocatedResources.Shared;
  return (
    <>
      <Facts
        facts={{
          Name: allocation.Name,
          Client: <a href={paths.client(allocation.NodeID)}>{allocation.NodeName}</a>,
          Version: allocation.JobVersion,
          Placed: <Time at={allocation.CreateTime} />,
          Evaluation: <IdLink id={allocation.EvalID} to={paths.evaluation} />,
          Deployment: DeploymentID && <IdLink id={DeploymentID} to={paths.deployment} />,
          Replaces: PreviousAllocation && <IdLink id={PreviousAllocation} to={paths.allocation} />,
          "Replaced by": NextAllocation && <IdLink id={NextAllocation} to={paths.allocation} />,
          "Why it stops": allocation.DesiredDescription,
        }}
      />
      {usage && (
        <Section title="Usage">
          <UsageCharts
            reading={usage}
            used={usageIn(usage.ResourceUsage)}
            limit={{ cpuMhz, memoryBytes: memoryMiB * MIB }}
            limitName="reserved"
          />
        </Section>
      )}
      {error !== undefined && <Problem error={error} />}
      <Tasks allocation={allocation} usage={usage} />
      {Ports.length > 0 && (
        <Section title="Ports">
          <Table
            rows={Ports}
            keyOf={(_, i) => i}
            empty=""
            columns={[
              { title: "Label", cell: ({ Label }) => Label },
              { title: "Address", cell: ({ HostIP, Value }) => <code>{hostAndPort(HostIP, Value)}</code> },
              { title: "Mapped to", cell: ({ To }) => (To > 0 ? To : "") },
            ]}
          />
        </Section>
      )}
      {services.length > 0 && (
        <Section title="Services">
          <Instances instances={services} isOfOne />
        </Section>
      )}
      <Checks allocation={allocation} />
      <Events tasks={allocation.TaskStates} />
    </>
  );
}

function Tasks({
  allocation: { ID, AllocatedResources, TaskStates },
  usage,
}: {
  allocation: Allocation;
  usage: AllocationUsage | null | undefined;
}): JSX.Element {
  const usedBy = (name: string): Usage | undefined => {
    const own = lookUp(usage?.Tasks, name);
    return own && usageIn(own.ResourceUsage);
  };
  return (
    <Section title="Tasks">
      <Table
        rows={Object.entries(AllocatedResources.Tasks)}
        keyOf={([name]) => name}
        empty=""
        columns={[
          { title: "Name", cell: ([name]) => <a href={paths.task(ID, name)}>{name}</a> },
          { title: "State", cell: ([name]) => <Badge status={taskStatusOf(lookUp(TaskStates, name))} /> },
          { title: "Restarts", isMinor: true, cell: ([name]) => lookUp(TaskStates, name)?.Restarts ?? 0 },
          {
            title: "CPU",
            isMinor: true,
            cell: ([name, { Cpu }]) => (
              <Meter used={usedBy(name)?.cpuMhz} of={Cpu.CpuShares} show={megahertz} />
            ),
          },
          {
            title: "Memory",
            cell: ([name, { Memory }]) => (
              <Meter used={usedBy(name)?.memoryBytes} of={Memory.MemoryMB * MIB} show={byteSize} />
            ),
          },
          {
            title: "",
            isMinor: true,
            cell: ([name]) => (
              <span class="actions">
                <a href={withQuery(paths.task(ID, name), { tab: "logs" })}>Logs</a>
                <a href={withQuery(paths.task(ID, name), { tab: "terminal" })}>Terminal</a>
              </span>
            ),
          },
        ]}
      />
    </Section>
  );
}
