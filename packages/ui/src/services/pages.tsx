import { groupBy } from "@drover/base";
import { HEALTHS } from "@drover/model";
import type { ServiceRegistration } from "@drover/sdk/browser";
import type { JSX } from "preact";
import { type Query, useQuery } from "../live/query.js";
import { useSession } from "../live/session.js";
import { Filters } from "../parts/filters.js";
import { includesText } from "../parts/format.js";
import { Badge, Bar, IdLink, Tags } from "../parts/marks.js";
import { Page } from "../parts/page.js";
import { Loaded } from "../parts/states.js";
import { Table } from "../parts/table.js";
import { type Named, paths } from "../routing/paths.js";
import { useParam } from "../routing/place.js";

export const hostAndPort = (host: string, port: number): string =>
  `${host.includes(":") ? `[${host}]` : host}:${port}`;

export function ServicesPage(): JSX.Element {
  const { namespace, lacks } = useSession();
  const [text] = useParam("q");
  const query = useQuery(
    async (drover, options) =>
      (await drover.services.list({ namespace }, options)).flatMap(({ Namespace, Services }) =>
        Services.map((service) => ({ Namespace, ...service })),
      ),
    [namespace],
    { on: ["Service"], lack: lacks("services.list", { namespace }) },
  );
  return (
    <Page title="Services">
      <section class="card">
        <Filters hint="Filter by name or tag" />
        <Loaded query={query}>
          {(services) => (
            <Table
              rows={services.filter(({ ServiceName, Tags: tags }) =>
                includesText(text, ServiceName, ...tags),
              )}
              keyOf={({ Namespace, ServiceName }) => `${Namespace}/${ServiceName}`}
              empty={
                services.length > 0
                  ? "No service matches."
                  : "No service is registered here. Those that are registered in Consul are listed there."
              }
              columns={[
                {
                  title: "Name",
                  cell: ({ ServiceName, Namespace }) => (
                    <a href={paths.service(ServiceName, Namespace)}>{ServiceName}</a>
                  ),
                },
                {
                  title: "Health",
                  cell: ({ ServiceName, Namespace }) => <Health id={ServiceName} namespace={Namespace} />,
                },
                { title: "Tags", isMinor: true, cell: ({ Tags: tags }) => <Tags tags={tags} /> },
                { title: "Namespace", isMinor: true, cell: ({ Namespace }) => Namespace },
              ]}
            />
          )}
        </Loaded>
      </section>
    </Page>
  );
}

function useInstances({ id: name, namespace }: Named): Query<ServiceRegistration[]> {
  const { lacks } = useSession();
  return useQuery(
    (drover, options) => drover.services.read({ name, namespace }, options),
    [name, namespace],
    {
      on: [`Service:${name}`],
      lack: lacks("services.read", { namespace }),
    },
  );
}

function Health(service: Named): JSX.Element | null {
  const { value } = useInstances(service);
  if (!value) return null;
  const byHealth = groupBy(value, (one) => one.Health);
  return (
    <span class="meter">
      <span>
        {byHealth.get("passing")?.length ?? 0} of {value.length} passing
      </span>
      <Bar shares={HEALTHS.map((name) => ({ name, count: byHealth.get(name)?.length ?? 0 }))} />
    </span>
  );
}

export function ServicePage(service: Named): JSX.Element {
  const query = useInstances(service);
  return (
    <Page title={service.id} within={[["Services", "/ui/services"]]}>
      <section class="card">
        <Loaded query={query}>{(all) => <Instances instances={all} />}</Loaded>
      </section>
    </Page>
  );
}

/** `isOfOne` if they are all of one allocation. */
export function Instances({
  instances,
  isOfOne = false,
}: {
  instances: readonly ServiceRegistration[];
  isOfOne?: boolean;
}): JSX.Element {
  return (
    <Table
      rows={instances}
      keyOf={({ ID }) => ID}
      empty="No instance is registered."
      columns={[
        {
          title: "Service",
          cell: ({ ServiceName, Namespace }) => (
            <a href={paths.service(ServiceName, Namespace)}>{ServiceName}</a>
          ),
        },
        {
          title: "Health",
          order: (one) => -HEALTHS.indexOf(one.Health),
          cell: (one) => <Badge status={one.Health} />,
        },
        {
          title: "Address",
          isMinor: isOfOne,
          cell: ({ Address, Port }) => <code class="whole">{hostAndPort(Address, Port)}</code>,
        },
        !isOfOne && {
          title: "Allocation",
          isMinor: true,
          cell: ({ AllocID }) => <IdLink id={AllocID} to={paths.allocation} />,
        },
        !isOfOne && {
          title: "Client",
          isMinor: true,
          cell: ({ NodeID, NodeName }) => <a href={paths.client(NodeID)}>{NodeName}</a>,
        },
        { title: "Tags", isMinor: !isOfOne, cell: ({ Tags: tags }) => <Tags tags={tags} /> },
      ]}
    />
  );
}
