// Which page each path is.
import type { JSX } from "preact";
import { useContext, useEffect, useErrorBoundary, useState } from "preact/hooks";
import { AllocationPage } from "../allocations/allocation.js";
import { AllocationsPage } from "../allocations/list.js";
import { TaskPage } from "../allocations/task.js";
import { CapacityPage } from "../capacity/page.js";
import { ClientPage } from "../clients/client.js";
import { ClientsPage } from "../clients/list.js";
import { DeploymentPage, DeploymentsPage } from "../deployments/pages.js";
import { EditorPage } from "../editor/editor.js";
import { EvaluationPage, EvaluationsPage } from "../evaluations/pages.js";
import { JobPage } from "../jobs/job.js";
import { JobsPage } from "../jobs/list.js";
import { useSession } from "../live/session.js";
import { OverviewPage } from "../overview/overview.js";
import { Page } from "../parts/page.js";
import { Empty, Problem } from "../parts/states.js";
import { decoded, type Named, named, withQuery } from "../routing/paths.js";
import { navigate, PlaceContext } from "../routing/place.js";
import { ServersPage } from "../servers/servers.js";
import { ServicePage, ServicesPage } from "../services/pages.js";
import { StoragePage } from "../storage/list.js";
import { CsiVolumePage, HostVolumePage } from "../storage/volume.js";
import { VariablesPage } from "../variables/list.js";
import { NewVariablePage, VariablePage } from "../variables/variable.js";
import { SignInPage } from "./sign-in.js";

interface Match {
  /** The pattern's first two groups, as they were written. */
  readonly first: string;
  readonly second: string;
  /** The first, read as `ID@NAMESPACE`. */
  readonly subject: Named;
  readonly query: URLSearchParams;
}

const PAGES: readonly (readonly [pattern: string, draw: (match: Match) => JSX.Element])[] = [
  ["|topology", () => <OverviewPage />],
  ["jobs", () => <JobsPage />],
  ["jobs/run", () => <EditorPage />],
  ["jobs/(.+@[^@/]+)/edit", ({ subject }) => <EditorPage job={subject} />],
  [
    "jobs/(.+@[^@/]+)/(allocations|definition|deployments|evaluations|services|versions)",
    ({ first, second }) => <Moved to={`/ui/jobs/${first}`} tab={second} />,
  ],
  ["jobs/(.+)", ({ subject }) => <JobPage {...subject} />],
  ["deployments", () => <DeploymentsPage />],
  ["deployments/([^/]+)", ({ first }) => <DeploymentPage id={first} />],
  ["allocations", () => <AllocationsPage />],
  ["allocations/([^/]+)", ({ first }) => <AllocationPage id={first} />],
  ["allocations/([^/]+)/([^/]+?)@?", ({ first, second }) => <TaskPage id={first} name={decoded(second)} />],
  [
    "allocations/([^/]+/[^/]+)/(logs)",
    ({ first, second }) => <Moved to={`/ui/allocations/${first}`} tab={second} />,
  ],
  // Nomad's CLI names an evaluation in the query.
  [
    "evaluations(?:/([^/]+))?",
    ({ first, query }) => {
      const id = first || query.get("currentEval");
      return id ? <EvaluationPage id={id} /> : <EvaluationsPage />;
    },
  ],
  ["services", () => <ServicesPage />],
  ["services/(.+)", ({ subject }) => <ServicePage {...subject} />],
  ["storage(?:/volumes|/plugins)?", () => <StoragePage />],
  ["(?:storage/volumes/csi|csi/volumes)/(.+)", ({ subject }) => <CsiVolumePage {...subject} />],
  ["storage/volumes/host/(.+)", ({ subject }) => <HostVolumePage {...subject} />],
  ["variables(?:/path/(.*))?", ({ first }) => <VariablesPage prefix={decoded(first)} />],
  ["variables/new", () => <NewVariablePage />],
  ["variables/var/(.+)", ({ subject }) => <VariablePage {...subject} />],
  ["clients", () => <ClientsPage />],
  ["clients/([^/]+)", ({ first }) => <ClientPage id={decoded(first)} />],
  ["capacity", () => <CapacityPage />],
  ["servers(?:/[^/]+)?", () => <ServersPage />],
  ["settings/tokens", () => <SignInPage />],
];

export function CurrentPage(): JSX.Element {
  const { pathname } = useContext(PlaceContext);
  return <PageAt key={pathname} />;
}

/** Nomad has a path where these pages have a tab. */
function Moved({ to, tab }: { to: string; tab: string }): JSX.Element {
  useEffect(() => navigate(withQuery(to, { tab }), { replaces: true }), []);
  return <></>;
}

function PageAt(): JSX.Element {
  const { pathname, searchParams: query } = useContext(PlaceContext);
  const { namespace, principal } = useSession();
  // Another tab's choice must not turn this page into that of a namesake.
  const [usualNamespace] = useState(namespace === "*" ? "default" : namespace);
  const [fault] = useErrorBoundary(reportError) as [unknown, unknown];
  if (fault)
    return (
      <Page title="This page has failed">
        <Problem error={fault} />
      </Page>
    );
  if (principal.Kind === "anonymous" && principal.Policies.length === 0) return <SignInPage />;
  const path = pathname.replace(/^\/ui\/|\/$/g, "");
  for (const [pattern, draw] of PAGES) {
    const [whole, first = "", second = ""] = new RegExp(`^(?:${pattern})$`).exec(path) ?? [];
    if (whole !== undefined) return draw({ first, second, query, subject: named(first, usualNamespace) });
  }
  return (
    <Page title="No such page">
      <Empty>
        There is nothing at this address. Go to the <a href="/ui/">overview</a>.
      </Empty>
    </Page>
  );
}
