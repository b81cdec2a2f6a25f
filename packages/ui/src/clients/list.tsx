import type { NodeStub } from "@drover/sdk/browser";
import type { JSX } from "preact";
import { useQuery } from "../live/query.js";
import { useSession } from "../live/session.js";
import { Choice, Filters } from "../parts/filters.js";
import { includesText } from "../parts/format.js";
import { Badge, IdLink } from "../parts/marks.js";
import { Page } from "../parts/page.js";
import { Loaded } from "../parts/states.js";
import { type Column, compare, Table } from "../parts/table.js";
import { paths } from "../routing/paths.js";
import { useParam } from "../routing/place.js";
import { standingOf } from "./standing.js";

export function ClientsPage(): JSX.Element {
  const { lacks } = useSession();
  const [[text], [status]] = [useParam("q"), useParam("status")];
  const query = useQuery(
    async (drover, options) => (await drover.nodes.list({}, options)).sort((a, b) => compare(a.Name, b.Name)),
    [],
    { on: ["Node"], lack: lacks("nodes.list") },
  );
  const isWanted = (node: NodeStub): boolean =>
    ["", standingOf(node)].includes(status) &&
    includesText(text, node.Name, node.ID, node.Address, node.Datacenter, node.NodePool, node.NodeClass);
  const plain = (title: string, key: "Address" | "Datacenter" | "NodePool"): Column<NodeStub> => ({
    title,
    isMinor: key !== "Datacenter",
    order: (node) => node[key],
    cell: (node) => node[key],
  });
  return (
    <Page title="Clients">
      <section class="card">
        <Filters hint="Filter by name, address, pool or class">
          <Choice
            name="status"
            choices={["ready", "draining", "ineligible", "initializing", "disconnected", "down"]}
          />
        </Filters>
        <Loaded query={query}>
          {(nodes) => (
            <Table
              rows={nodes.filter(isWanted)}
              keyOf={({ ID }) => ID}
              empty={nodes.length > 0 ? "No client matches." : "No client has joined yet."}
              columns={[
                {
                  title: "Name",
                  order: ({ Name }) => Name,
                  cell: ({ ID, Name }) => <a href={paths.client(ID)}>{Name}</a>,
                },
                { title: "Status", order: standingOf, cell: (node) => <Badge status={standingOf(node)} /> },
                { title: "ID", isMinor: true, cell: ({ ID }) => <IdLink id={ID} to={paths.client} /> },
                plain("Address", "Address"),
                plain("Datacenter", "Datacenter"),
                plain("Pool", "NodePool"),
              ]}
            />
          )}
        </Loaded>
      </section>
    </Page>
  );
}
