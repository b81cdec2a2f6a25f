import type { AllocationStub } from "@drover/sdk/browser";
import type { JSX } from "preact";
import { AllocationTable } from "../allocations/list.js";
import { useQuery } from "../live/query.js";
import { useSession } from "../live/session.js";
import { byteSize, shortId } from "../parts/format.js";
import { Badge, IdLink, Tags } from "../parts/marks.js";
import { type Crumb, Facts, Page, Section } from "../parts/page.js";
import { Loaded } from "../parts/states.js";
import { Table } from "../parts/table.js";
import { type Named, paths } from "../routing/paths.js";
import { Schedulability } from "./list.js";

const WITHIN: Crumb[] = [["Storage", "/ui/storage"]];

export function CsiVolumePage({ id, namespace }: Named): JSX.Element {
  const { lacks } = useSession();
  const query = useQuery(
    (drover, options) => drover.volumes.read({ id, namespace }, options),
    [id, namespace],
    {
      on: [`CSIVolume:${id}`, "CSIPlugin", "Allocation"],
      lack: lacks("volumes.read", { namespace }),
    },
  );
  return (
    <Page title={id} within={WITHIN} status={query.value && <Schedulability volume={query.value} />}>
      <Loaded query={query}>
        {(volume) => (
          <>
            <Facts
              facts={{
                Name: volume.Name,
                Namespace: namespace,
                Plugin: volume.PluginID,
                "External ID": volume.ExternalID && <code>{volume.ExternalID}</code>,
                Capacity: volume.Capacity > 0 && byteSize(volume.Capacity),
                Modes: (
                  <Tags
                    tags={volume.RequestedCapabilities.map(
                      (one) => `${one.AccessMode}, ${one.AttachmentMode}`,
                    )}
                  />
                ),
              }}
            />
            <Section title="Claims">
              <Table
                rows={volume.Claims}
                keyOf={({ AllocationID }) => AllocationID}
                empty="Nothing claims it."
                columns={[
                  {
                    title: "Allocation",
                    cell: ({ AllocationID }) => <IdLink id={AllocationID} to={paths.allocation} />,
                  },
                  { title: "Client", cell: ({ NodeID }) => <IdLink id={NodeID} to={paths.client} /> },
                  { title: "State", cell: ({ State }) => <Badge status={State} /> },
                  { title: "Problem", cell: ({ Problem }) => <span class="text">{Problem}</span> },
                ]}
              />
            </Section>
            <Users allocations={volume.Allocations} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

export function HostVolumePage({ id, namespace }: Named): JSX.Element {
  const { lacks } = useSession();
  const query = useQuery(
    (drover, options) => drover.hostVolumes.read({ id, namespace }, options),
    [id, namespace],
    {
      on: [`HostVolume:${id}`, "Allocation"],
      lack: lacks("hostVolumes.read", { namespace }),
    },
  );
  return (
    <Page
      title={query.value?.Name ?? shortId(id)}
      within={WITHIN}
      status={query.value && <Badge status={query.value.State} />}
    >
      <Loaded query={query}>
        {(volume) => (
          <>
            {volume.Problem && <p class="notice bad">{volume.Problem}</p>}
            <Facts
              facts={{
                ID: <code>{volume.ID}</code>,
                Namespace: namespace,
                Client: <IdLink id={volume.NodeID} to={paths.client} />,
                Capacity: volume.CapacityBytes > 0 && byteSize(volume.CapacityBytes),
                Path: volume.HostPath && <code>{volume.HostPath}</code>,
              }}
            />
            <Users allocations={volume.Allocations} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Users({ allocations }: { allocations: readonly AllocationStub[] }): JSX.Element {
  return (
    <Section title="Allocations">
      <AllocationTable allocations={allocations} empty="None uses it." />
    </Section>
  );
}
