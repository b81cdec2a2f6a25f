import type { JSX } from "preact";
import { useQuery } from "../live/query.js";
import { useSession } from "../live/session.js";
import { Badge, IdLink } from "../parts/marks.js";
import { Page, Section } from "../parts/page.js";
import { Loaded } from "../parts/states.js";
import { Table } from "../parts/table.js";
import { paths } from "../routing/paths.js";

export function StoragePage(): JSX.Element {
  return (
    <Page title="Storage">
      <Section title="CSI volumes">
        <CsiVolumes />
      </Section>
      <Section title="Dynamic host volumes">
        <HostVolumes />
      </Section>
      <Section title="CSI plugins">
        <Plugins />
      </Section>
    </Page>
  );
}

export function Schedulability({ volume }: { volume: { Schedulable: boolean } }): JSX.Element {
  return <Badge status={volume.Schedulable ? "schedulable" : "unschedulable"} />;
}

function CsiVolumes(): JSX.Element {
  const { namespace, lacks } = useSession();
  const query = useQuery((drover, options) => drover.volumes.list({ namespace }, options), [namespace], {
    on: ["CSIVolume", "CSIPlugin"],
    lack: lacks("volumes.list", { namespace }),
  });
  return (
    <Loaded query={query}>
      {(volumes) => (
        <Table
          rows={volumes}
          keyOf={({ Namespace, ID }) => `${Namespace}/${ID}`}
          empty="None is registered."
          columns={[
            {
              title: "Volume",
              order: ({ ID }) => ID,
              cell: ({ ID, Namespace }) => <a href={paths.csiVolume(ID, Namespace)}>{ID}</a>,
            },
            { title: "Status", cell: (volume) => <Schedulability volume={volume} /> },
            { title: "Plugin", isMinor: true, cell: ({ PluginID }) => PluginID },
            { title: "Writers", cell: ({ CurrentWriters }) => CurrentWriters },
            { title: "Readers", isMinor: true, cell: ({ CurrentReaders }) => CurrentReaders },
            { title: "Namespace", isMinor: true, cell: ({ Namespace }) => Namespace },
          ]}
        />
      )}
    </Loaded>
  );
}

function HostVolumes(): JSX.Element {
  const { namespace, lacks } = useSession();
  const query = useQuery((drover, options) => drover.hostVolumes.list({ namespace }, options), [namespace], {
    on: ["HostVolume"],
    lack: lacks("hostVolumes.list", { namespace }),
  });
  return (
    <Loaded query={query}>
      {(volumes) => (
        <Table
          rows={volumes}
          keyOf={({ ID }) => ID}
          empty="None has been made. Those in a client's configuration are on its page."
          columns={[
            {
              title: "Volume",
              order: ({ Name }) => Name,
              cell: ({ ID, Name, Namespace }) => <a href={paths.hostVolume(ID, Namespace)}>{Name}</a>,
            },
            { title: "Status", cell: ({ State }) => <Badge status={State} /> },
            { title: "Client", cell: ({ NodeID }) => <IdLink id={NodeID} to={paths.client} /> },
            { title: "Namespace", isMinor: true, cell: ({ Namespace }) => Namespace },
          ]}
        />
      )}
    </Loaded>
  );
}

function Plugins(): JSX.Element {
  const { lacks } = useSession();
  const query = useQuery((drover, options) => drover.plugins.list({}, options), [], {
    on: ["CSIPlugin"],
    lack: lacks("plugins.list"),
  });
  return (
    <Loaded query={query}>
      {(plugins) => (
        <Table
          rows={plugins}
          keyOf={({ ID }) => ID}
          empty="None is running."
          columns={[
            { title: "Plugin", cell: ({ ID }) => ID },
            { title: "Provider", isMinor: true, cell: ({ Provider }) => Provider },
            {
              title: "Controllers",
              cell: (one) =>
                one.ControllersExpected > 0
                  ? `${one.ControllersHealthy} of ${one.ControllersExpected} healthy`
                  : "None",
            },
            { title: "Nodes", cell: (one) => `${one.NodesHealthy} of ${one.NodesExpected} healthy` },
          ]}
        />
      )}
    </Loaded>
  );
}
