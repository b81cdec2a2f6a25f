// Every node, with what it holds and the room that is left.
import { groupBy } from "@drover/base";
import type { NodeStub } from "@drover/sdk/browser";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { capacityOf, standingOf } from "../clients/standing.js";
import { type Outcome, refresh } from "../live/refresh.js";
import { useSession } from "../live/session.js";
import { useWork } from "../live/work.js";
import { counted, mebibytes, megahertz } from "../parts/format.js";
import { Badge, Bar, toneOf } from "../parts/marks.js";
import { Empty, Loaded } from "../parts/states.js";
import { compare } from "../parts/table.js";
import { paths } from "../routing/paths.js";
import { HOLDS_ROOM, Tenancy, type Tenant } from "./tenancy.js";

const MOST_ALLOCATIONS = 30_000;
/** With more, each node is a small square. */
const MOST_TILES = 36;
const MOST_MARKS = 120;
const RELOAD_MS = 600_000;

interface Site {
  readonly node: NodeStub;
  readonly tenants: readonly Tenant[];
  /** Each from 0 to 1. */
  readonly cpu: number;
  readonly memory: number;
  readonly free: { readonly cpuMhz: number; readonly memoryMiB: number };
}

export function NodeMap({ nodes }: { nodes: readonly NodeStub[] }): JSX.Element {
  const { tenancy, query } = useTenancy();
  const sorted = useMemo(
    () => nodes.toSorted((a, b) => compare(a.Datacenter, b.Datacenter) || compare(a.Name, b.Name)),
    [nodes],
  );
  if (nodes.length === 0) return <Empty>No client has joined yet.</Empty>;
  return (
    <Loaded query={query}>
      {(count) =>
        count > MOST_ALLOCATIONS ? (
          <Empty>
            There are too many allocations to draw: over {MOST_ALLOCATIONS.toLocaleString("en")}. See the{" "}
            <a href="/ui/clients">list of clients</a>.
          </Empty>
        ) : (
          <Sites sites={sorted.map((node) => siteOf(node, tenancy.on(node.ID)))} />
        )
      }
    </Loaded>
  );
}

function useTenancy(): { tenancy: Tenancy; query: Outcome<number> } {
  const { drover, feed, isSeen, lacks } = useSession();
  const tenancy = useMemo(() => new Tenancy(), [drover]);
  const [query, show] = useState<Outcome<number>>({});
  const [, redraw] = useState({});
  const lack = lacks("allocations.list");
  useWork(
    (signal) => {
      if (lack || !isSeen) return;
      const input = {
        namespace: "*",
        filter: HOLDS_ROOM,
        resources: true,
        task_states: false,
        per_page: MOST_ALLOCATIONS + 1,
      };
      let count = 0;
      const load = async (): Promise<number> =>
        (count = await tenancy.reload(() => drover.allocations.list(input, { signal })));
      const outdate = refresh({ load, show, everyMs: RELOAD_MS }, signal);
      const stir = refresh({ load: async () => ({}), show: redraw, everyMs: RELOAD_MS }, signal);
      feed.listen((event) => {
        if (count > MOST_ALLOCATIONS) return;
        if (!event) return outdate();
        if (event.Topic !== "Allocation") return;
        tenancy.hear(event.Payload.Allocation);
        stir();
      }, signal);
    },
    [tenancy, lack, isSeen],
  );
  return { tenancy, query: lack ? { value: 0 } : query };
}

function siteOf(node: NodeStub, tenants: readonly Tenant[]): Site {
  const capacity = capacityOf(node);
  const cpuMhz = tenants.reduce((sum, one) => sum + one.cpuMhz, 0);
  const memoryMiB = tenants.reduce((sum, one) => sum + one.memoryMiB, 0);
  return {
    node,
    tenants,
    cpu: Math.min(1, cpuMhz / (capacity.cpuMhz || 1)),
    memory: Math.min(1, memoryMiB / (capacity.memoryMiB || 1)),
    free: {
      cpuMhz: Math.max(0, capacity.cpuMhz - cpuMhz),
      memoryMiB: Math.max(0, capacity.memoryMiB - memoryMiB),
    },
  };
}

function Sites({ sites }: { sites: readonly Site[] }): JSX.Element {
  const { principal } = useSession();
  const open = sites.filter(({ node }) => standingOf(node) === "ready");
  const total = (key: keyof Site["free"]): number => open.reduce((sum, { free }) => sum + free[key], 0);
  return (
    <div class="stack padded">
      <p class="muted">
        {counted(
          sites.reduce((sum, { tenants }) => sum + tenants.length, 0),
          "allocation",
        )}
        . Free for new work: {megahertz(total("cpuMhz"))} and {mebibytes(total("memoryMiB"))}.
        {!principal.IsManagement && " Allocations that your token cannot read count as free."}
      </p>
      {sites.length > MOST_TILES ? (
        <Squares sites={sites} />
      ) : (
        <div class="tiles">
          {sites.map((site) => (
            <Tile key={site.node.ID} site={site} />
          ))}
        </div>
      )}
    </div>
  );
}

function Tile({ site: { node, tenants, cpu, memory, free } }: { site: Site }): JSX.Element {
  const gauge = (name: string, share: number, left: string): JSX.Element => (
    <>
      <span class="muted">{name}</span>
      <Bar
        shares={[{ name, count: share, tone: share > 0.9 ? "warn" : "good" }]}
        whole={1}
        label={`${Math.round(100 * share)}% taken`}
      />
      <span>{left} free</span>
    </>
  );
  return (
    <article class="tile">
      <header>
        <a href={paths.client(node.ID)}>{node.Name}</a>
        <span class="muted">{node.Datacenter}</span>
        <Badge status={standingOf(node)} />
      </header>
      <div class="gauges">
        {gauge("CPU", cpu, megahertz(free.cpuMhz))}
        {gauge("Memory", memory, mebibytes(free.memoryMiB))}
      </div>
      <div class="marks">
        {tenants
          .toSorted((a, b) => compare(a.Name, b.Name))
          .slice(0, MOST_MARKS)
          .map(({ ID, Name, ClientStatus }) => (
            <a
              key={ID}
              class={toneOf(ClientStatus)}
              href={paths.allocation(ID)}
              tabIndex={-1}
              title={`${Name}: ${ClientStatus}`}
              aria-label={Name}
            />
          ))}
        {tenants.length > MOST_MARKS && <span class="muted">and {tenants.length - MOST_MARKS} more</span>}
        {tenants.length === 0 && <span class="muted">No allocations</span>}
      </div>
    </article>
  );
}

/** The one that is pointed at is shown whole. They are one stop for Tab, and the arrows move among them. */
function Squares({ sites }: { sites: readonly Site[] }): JSX.Element {
  const [chosenId, choose] = useState("");
  const chosen = sites.find(({ node }) => node.ID === chosenId) ?? sites[0];
  const point = ({ target }: Event): void => choose((target as HTMLElement).dataset["node"] ?? chosenId);
  const groups = useMemo(
    () =>
      [...groupBy(sites, ({ node }) => node.Datacenter)].map(([datacenter, own]) => (
        <div key={datacenter}>
          <h3>
            {datacenter} <span class="muted">{counted(own.length, "client")}</span>
          </h3>
          <div class="squares">
            {own.map(({ node, cpu, memory }) => (
              <a
                key={node.ID}
                data-node={node.ID}
                class={toneOf(standingOf(node))}
                style={{ "--taken": `${Math.round(100 * Math.max(cpu, memory))}%` }}
                href={paths.client(node.ID)}
                tabIndex={node === sites[0]?.node ? 0 : -1}
                aria-label={`${node.Name}: ${standingOf(node)}`}
              />
            ))}
          </div>
        </div>
      )),
    [sites],
  );
  return (
    <div class="dense">
      <div class="stack" onMouseOver={point} onFocusIn={point} onKeyDown={moveFocus}>
        {groups}
        <p class="muted">Each square is a client, filled as far as its CPU or its memory is taken.</p>
      </div>
      {chosen && <Tile site={chosen} />}
    </div>
  );
}

function moveFocus(event: KeyboardEvent): void {
  const square = event.target as HTMLElement;
  const all = [...(event.currentTarget as HTMLElement).querySelectorAll<HTMLElement>("[data-node]")];
  const across = getComputedStyle(square.parentElement as HTMLElement).gridTemplateColumns.split(" ").length;
  const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -across, ArrowDown: across }[event.key];
  if (step === undefined) return;
  event.preventDefault();
  all[all.indexOf(square) + step]?.focus();
}
