// Is anything wrong?
import { isActive, isSilent, reasonsIn } from "@drover/model";
import type {
  BrowserCallOptions,
  BrowserDrover,
  Deployment,
  Evaluation,
  JobStub,
  NodeStub,
} from "@drover/sdk/browser";
import type { JSX } from "preact";
import { lastWordOf } from "../allocations/status.js";
import { standingOf } from "../clients/standing.js";
import { DeploymentTable } from "../deployments/pages.js";
import { useQuery } from "../live/query.js";
import { useSession } from "../live/session.js";
import { counted } from "../parts/format.js";
import { Badge, IdLink, Time, type Tone } from "../parts/marks.js";
import { Page, Section } from "../parts/page.js";
import { Loaded } from "../parts/states.js";
import { Table } from "../parts/table.js";
import { paths } from "../routing/paths.js";
import { type Ailment, ailments, MAY_AIL } from "./ailments.js";
import { NodeMap } from "./map.js";

const MOST_READ = 2000;

interface Work {
  readonly jobs: readonly JobStub[];
  readonly failing: readonly Ailment[];
  readonly blocked: readonly Evaluation[];
  readonly rolling: readonly Deployment[];
}

async function readWork(
  drover: BrowserDrover,
  namespace: string,
  options: BrowserCallOptions,
): Promise<Work> {
  const newest = { namespace, per_page: MOST_READ, reverse: true };
  const [jobs, allocations, deployments, blocked] = await Promise.all([
    drover.jobs.list({ namespace }, options),
    drover.allocations.list({ ...newest, filter: MAY_AIL.allocations }, options),
    drover.deployments.list({ ...newest, filter: MAY_AIL.deployments }, options),
    drover.evaluations.list({ ...newest, status: "blocked" }, options),
  ]);
  return {
    jobs,
    failing: ailments(jobs, allocations, deployments),
    blocked,
    rolling: deployments.filter(isActive),
  };
}

export function OverviewPage(): JSX.Element {
  const { namespace, lacks } = useSession();
  const work = useQuery((drover, options) => readWork(drover, namespace, options), [namespace], {
    on: ["Job", "Allocation", "Deployment", "Evaluation"],
    lack: lacks("jobs.list", { namespace }) ?? lacks("allocations.list", { namespace }),
  });
  const nodes = useQuery((drover, options) => drover.nodes.list({ resources: true }, options), [], {
    on: ["Node"],
    lack: lacks("nodes.list"),
  });
  const { failing, blocked, rolling, jobs } = work.value ?? {};
  const down = nodes.value?.filter(isSilent);
  const troubles = [failing, blocked, down].reduce((sum, list) => sum + (list?.length ?? 0), 0);
  const verdict =
    troubles > 0 ? (
      <Badge status={`${counted(troubles, "thing needs", "things need")} attention`} tone="bad" />
    ) : (
      jobs && down && <Badge status="Nothing is wrong" tone="good" />
    );
  return (
    <Page title="Overview" status={verdict}>
      <div class="figures">
        <Figure
          name="Failing jobs"
          list={failing}
          tone="bad"
          href="/ui/jobs"
          detail={jobs && `of ${counted(jobs.length, "job")}`}
        />
        <Figure
          name="Blocked placements"
          list={blocked}
          tone="warn"
          href="/ui/evaluations?status=blocked"
          detail="waiting for a node"
        />
        <Figure name="Deployments" list={rolling} tone="busy" href="/ui/deployments" detail="under way" />
        <Figure
          name="Clients down"
          list={down}
          tone="bad"
          href="/ui/clients"
          detail={nodes.value && `of ${counted(nodes.value.length, "client")}`}
        />
      </div>
      <Loaded query={work}>
        {(value) => (
          <>
            {value.failing.length > 0 && <FailingJobs failing={value.failing} />}
            {value.blocked.length > 0 && <BlockedPlacements blocked={value.blocked} />}
            {value.rolling.length > 0 && (
              <Section title="Deployments under way">
                <DeploymentTable deployments={value.rolling} empty="" />
              </Section>
            )}
          </>
        )}
      </Loaded>
      {down?.[0] && <DownClients down={down} />}
      <Section title="Clients and their room">
        <Loaded query={nodes}>{(all) => <NodeMap nodes={all} />}</Loaded>
      </Section>
    </Page>
  );
}

interface FigureProps {
  readonly name: string;
  readonly list: readonly unknown[] | undefined;
  /** Unless the list is empty. */
  readonly tone: Tone;
  readonly href: string;
  readonly detail: string | undefined;
}

function Figure({ name, list, tone, href, detail }: FigureProps): JSX.Element {
  return (
    <a class={`card figure ${list?.length ? tone : ""}`} href={href}>
      <span>{name}</span>
      <strong>{list?.length.toLocaleString("en") ?? "–"}</strong>
      <span class="muted">{detail}</span>
    </a>
  );
}

function FailingJobs({ failing }: { failing: readonly Ailment[] }): JSX.Element {
  return (
    <Section title="Failing jobs">
      <Table
        rows={failing}
        keyOf={({ job }) => `${job.Namespace}/${job.ID}`}
        empty=""
        columns={[
          { title: "Job", cell: ({ job }) => <a href={paths.job(job.ID, job.Namespace)}>{job.Name}</a> },
          { title: "What is wrong", cell: ({ symptoms }) => symptoms.join("; ") },
          {
            title: "Allocation",
            cell: ({ allocation }) => allocation && <IdLink id={allocation.ID} to={paths.allocation} />,
          },
          {
            title: "Last said",
            isMinor: true,
            cell: ({ allocation }) => <span class="text">{allocation && lastWordOf(allocation)}</span>,
          },
        ]}
      />
    </Section>
  );
}

function BlockedPlacements({ blocked }: { blocked: readonly Evaluation[] }): JSX.Element {
  const queued = ({ QueuedAllocations }: Evaluation): number =>
    Object.values(QueuedAllocations).reduce((a, b) => a + b, 0);
  return (
    <Section title="Blocked placements">
      <Table
        rows={blocked}
        keyOf={({ ID }) => ID}
        empty=""
        columns={[
          { title: "Job", cell: ({ JobID, Namespace }) => <a href={paths.job(JobID, Namespace)}>{JobID}</a> },
          { title: "Waiting", cell: (one) => counted(queued(one), "allocation") },
          {
            title: "Why",
            cell: ({ ID, FailedTGAllocs }) => (
              <a href={paths.evaluation(ID)}>
                {Object.values(FailedTGAllocs).flatMap(reasonsIn).at(-1) ?? "See the evaluation"}
              </a>
            ),
          },
          { title: "Since", isMinor: true, cell: ({ CreateTime }) => <Time at={CreateTime} /> },
        ]}
      />
    </Section>
  );
}

function DownClients({ down }: { down: readonly NodeStub[] }): JSX.Element {
  return (
    <Section title="Clients down">
      <Table
        rows={down}
        keyOf={({ ID }) => ID}
        empty=""
        columns={[
          { title: "Client", cell: ({ ID, Name }) => <a href={paths.client(ID)}>{Name}</a> },
          { title: "Status", cell: (node) => <Badge status={standingOf(node)} /> },
          { title: "Datacenter", cell: ({ Datacenter }) => Datacenter },
          { title: "Why", isMinor: true, cell: ({ StatusDescription }) => StatusDescription },
        ]}
      />
    </Section>
  );
}
