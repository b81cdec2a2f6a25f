import { lookUp } from "@drover/base";
import { allocationIndex, csiVolumeId, type Task, type TaskGroup } from "@drover/model";
import type { Allocation } from "@drover/sdk/browser";
import type { JSX } from "preact";
import { useSession } from "../live/session.js";
import { TwoStep } from "../parts/actions.js";
import { MIB, shortId } from "../parts/format.js";
import { Badge, Time } from "../parts/marks.js";
import { Facts, Page, Section, Tabs } from "../parts/page.js";
import { Empty, Loaded } from "../parts/states.js";
import { Table } from "../parts/table.js";
import { UsageCharts } from "../parts/usage.js";
import { paths } from "../routing/paths.js";
import { Shell } from "../terminal/shell.js";
import { Events } from "./events.js";
import { Files } from "./files.js";
import { Logs } from "./logs.js";
import { crumbsOf, usageIn, useAllocation, useUsage } from "./reading.js";
import { taskStatusOf } from "./status.js";

interface Placed {
  readonly allocation: Allocation;
  readonly group: TaskGroup;
  readonly task: Task;
}

export function TaskPage({ id, name }: { id: string; name: string }): JSX.Element {
  const { drover, lacks } = useSession();
  const query = useAllocation(id);
  const { value } = query;
  const state = lookUp(value?.TaskStates, name);
  const restart = value && state?.State === "running" && (
    <TwoStep
      label="Restart Task"
      lack={lacks("allocations.restart", { namespace: value.Namespace })}
      act={() => drover.allocations.restart({ id, TaskName: name })}
    >
      <p>
        <strong>{name}</strong> restarts where it is.
      </p>
    </TwoStep>
  );
  return (
    <Page
      title={name}
      within={[...crumbsOf(value), [shortId(id), paths.allocation(id)]]}
      status={state && <Badge status={taskStatusOf(state)} />}
      actions={restart}
    >
      <Loaded query={query}>
        {(allocation) => {
          const group = allocation.Job.TaskGroups.find(({ Name }) => Name === allocation.TaskGroup);
          const task = group?.Tasks.find(({ Name }) => Name === name);
          if (!group || !task) return <Empty>This allocation has no such task.</Empty>;
          return (
            <Tabs
              tabs={{
                Overview: <Overview allocation={allocation} group={group} task={task} />,
                Logs: <Logs allocation={allocation} task={name} />,
                Files: <Files allocation={allocation} root={name} />,
                Terminal: <Shell allocation={allocation} task={task} />,
              }}
            />
          );
        }}
      </Loaded>
    </Page>
  );
}

function Overview({ allocation, group, task }: Placed): JSX.Element {
  const { Name, Driver, Config, Lifecycle } = task;
  const state = lookUp(allocation.TaskStates, Name);
  const usage = lookUp(useUsage(allocation).value?.Tasks, Name);
  const share = lookUp(allocation.AllocatedResources.Tasks, Name);
  const setting = (key: string): JSX.Element | false =>
    typeof Config[key] === "string" && <code>{Config[key]}</code>;
  return (
    <>
      <Facts
        facts={{
          Driver,
          Image: setting("image"),
          Command: setting("command"),
          Lifecycle: Lifecycle && `${Lifecycle.Hook}${Lifecycle.Sidecar ? " sidecar" : ""}`,
          Client: <a href={paths.client(allocation.NodeID)}>{allocation.NodeName}</a>,
          Started: state?.StartedAt && <Time at={state.StartedAt} />,
          Finished: state?.State === "dead" && state.FinishedAt && <Time at={state.FinishedAt} />,
          Restarts: state?.Restarts,
        }}
      />
      {usage && share && (
        <Section title="Usage">
          <UsageCharts
            reading={usage}
            used={usageIn(usage.ResourceUsage)}
            limit={{ cpuMhz: share.Cpu.CpuShares, memoryBytes: share.Memory.MemoryMB * MIB }}
            limitName="reserved"
          />
        </Section>
      )}
      {task.VolumeMounts.length > 0 && <Mounts allocation={allocation} group={group} task={task} />}
      <Events tasks={state ? { [Name]: state } : {}} />
    </>
  );
}

function Mounts({ allocation: { Name, Namespace }, group, task }: Placed): JSX.Element {
  const sourceOf = (label: string): JSX.Element | string | undefined => {
    const volume = lookUp(group.Volumes, label);
    if (volume?.Type !== "csi") return volume?.Source;
    const id = csiVolumeId(volume, allocationIndex(Name));
    return <a href={paths.csiVolume(id, Namespace)}>{id}</a>;
  };
  return (
    <Section title="Volumes">
      <Table
        rows={task.VolumeMounts}
        keyOf={(_, i) => i}
        empty=""
        columns={[
          { title: "Name", cell: ({ Volume }) => Volume },
          { title: "Source", cell: ({ Volume }) => sourceOf(Volume) },
          { title: "Mounted at", cell: ({ Destination }) => <code>{Destination}</code> },
          {
            title: "Access",
            cell: ({ Volume, ReadOnly }) =>
              ReadOnly || lookUp(group.Volumes, Volume)?.ReadOnly ? "Read" : "Read and write",
          },
        ]}
      />
    </Section>
  );
}
