import type { UpgradeStatus, UpgradingServer } from "@drover/sdk/browser";
import type { JSX } from "preact";
import { useQuery } from "../live/query.js";
import { useSession } from "../live/session.js";
import { counted } from "../parts/format.js";
import { Badge, Time } from "../parts/marks.js";
import { Facts, Page } from "../parts/page.js";
import { Loaded, Problem } from "../parts/states.js";
import { compare, Table } from "../parts/table.js";

export function ServersPage(): JSX.Element {
  const { lacks } = useSession();
  const query = useQuery((drover, options) => drover.upgrade.status({}, options), [], {
    everyMs: 2000,
    lack: lacks("upgrade.status"),
  });
  return (
    <Page title="Servers">
      {query.value && query.error !== undefined && <Problem error={query.error} />}
      <Loaded query={query}>{(status) => <Servers status={status} />}</Loaded>
    </Page>
  );
}

function Servers({
  status: { Servers: servers, Clients, Level, IsHeld, Next },
}: {
  status: UpgradeStatus;
}): JSX.Element {
  const voters = servers.filter(({ Voter }) => Voter);
  const spare = voters.filter(({ Healthy }) => Healthy).length - (Math.floor(voters.length / 2) + 1);
  const leader = servers.find(({ Leader }) => Leader);
  const lagOf = ({ LastIndex }: UpgradingServer): number =>
    Math.max(0, (leader?.LastIndex ?? LastIndex) - LastIndex);
  return (
    <>
      <Facts
        facts={{
          "Can lose": counted(Math.max(0, spare), "more server"),
          Term: leader?.LastTerm,
          "Log index": leader?.LastIndex.toLocaleString("en"),
          "Feature level": `${Level}${IsHeld ? ", held" : ""}`,
          "Clients' versions": Clients.map(({ Version, Count }) => `${Version} (${Count})`).join(", "),
          "Left to upgrade": Next,
        }}
      />
      <section class="card">
        <Table
          rows={servers.toSorted((a, b) => compare(a.Name, b.Name))}
          keyOf={({ ID }) => ID}
          empty=""
          columns={[
            { title: "Name", cell: ({ Name }) => Name },
            {
              title: "Role",
              cell: ({ Leader, Voter }) => (
                <Badge status={Leader ? "leader" : Voter ? "follower" : "learner"} />
              ),
            },
            {
              title: "Health",
              cell: ({ Healthy, SerfStatus }) => (
                <Badge status={SerfStatus === "failed" ? "failed" : Healthy ? "healthy" : "unhealthy"} />
              ),
            },
            { title: "Lag", cell: (server) => !server.Leader && counted(lagOf(server), "entry", "entries") },
            {
              title: "Last heard",
              isMinor: true,
              cell: ({ Leader, LastContact }) => !Leader && `${LastContact.replace(/\.\d+/, "")} ago`,
            },
            { title: "Version", cell: ({ Version }) => Version },
            { title: "Address", isMinor: true, cell: ({ Address }) => Address },
            { title: "Health changed", isMinor: true, cell: ({ StableSince }) => <Time at={StableSince} /> },
          ]}
        />
      </section>
    </>
  );
}
