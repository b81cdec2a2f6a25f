import { isActive } from "@drover/model";
import type { Job } from "@drover/sdk/browser";
import type { JSX } from "preact";
import { AllocationList } from "../allocations/list.js";
import { DeploymentList } from "../deployments/pages.js";
import { Rollout } from "../deployments/rollout.js";
import { readSource } from "../editor/source.js";
import { PlacementFailures } from "../evaluations/failures.js";
import { EvaluationList } from "../evaluations/pages.js";
import { useQuery } from "../live/query.js";
import { useSession } from "../live/session.js";
import { isWebAddress } from "../parts/format.js";
import { equals } from "../parts/long-list.js";
import { Badge, Time } from "../parts/marks.js";
import { type Crumb, Facts, Page, Section, Tabs } from "../parts/page.js";
import { Loaded } from "../parts/states.js";
import { Pairs } from "../parts/table.js";
import { type Named, paths } from "../routing/paths.js";
import { Instances } from "../services/pages.js";
import { isLauncher, JobActions } from "./actions.js";
import { Groups } from "./groups.js";
import { Children } from "./list.js";
import { jobStatusOf, kindOf } from "./summary.js";
import { Versions } from "./versions.js";
import { Why } from "./why.js";

export function JobPage({ id, namespace }: Named): JSX.Element {
  const { lacks } = useSession();
  const query = useQuery((drover, options) => drover.jobs.read({ id, namespace }, options), [id, namespace], {
    on: [`Job:${id}`, `Deployment:${id}`],
    lack: lacks("jobs.read", { namespace }),
  });
  const { value: job } = query;
  const parent: Crumb[] = job?.ParentID ? [[job.ParentID, paths.job(job.ParentID, namespace)]] : [];
  const only = { namespace, filter: equals("JobID", id), key: id };
  return (
    <Page
      title={job?.Name ?? id}
      within={[["Jobs", "/ui/jobs"], ...parent]}
      status={job && <Badge status={jobStatusOf(job)} />}
      actions={job && <JobActions job={job} />}
    >
      <Loaded query={query}>
        {(shown) => (
          <Tabs
            tabs={{
              Overview: <Overview job={shown} />,
              Why: <Why job={shown} />,
              Versions: <Versions job={shown} />,
              Deployments: ["service", "system"].includes(shown.Type) && <DeploymentList only={only} />,
              Evaluations: !isLauncher(shown) && <EvaluationList only={only} />,
              Services: !isLauncher(shown) && <Services job={shown} />,
              Definition: <Definition job={shown} />,
            }}
          />
        )}
      </Loaded>
    </Page>
  );
}

function Overview({ job }: { job: Job }): JSX.Element {
  const { ID: id, Namespace: namespace, Periodic, UI: about } = job;
  return (
    <>
      {about?.Description && <p class="text">{about.Description}</p>}
      {job.StatusDescription && (
        <p class={`notice ${job.Status === "dead" ? "bad" : "busy"}`}>{job.StatusDescription}.</p>
      )}
      <Facts
        facts={{
          Type: kindOf({ ...job, ParameterizedJob: job.ParameterizedJob && !job.Dispatched }),
          Version: job.Version,
          Namespace: namespace,
          Datacenters: job.Datacenters.join(", "),
          "Node pool": job.NodePool,
          Priority: job.Priority,
          Schedule: Periodic && (
            <code>
              {[Periodic.Spec ?? [], Periodic.Specs].flat().join("; ")} {Periodic.TimeZone}
            </code>
          ),
          "At most at once": job.Dispatched ? undefined : job.ParameterizedJob?.MaxConcurrent,
          "Depends on": job.DependsOn && (
            <span class="tags">
              {job.DependsOn.map(({ Job: other, Status }, i) => (
                <a key={i} href={paths.job(other, namespace)}>
                  {other}: {Status}
                </a>
              ))}
            </span>
          ),
          Submitted: <Time at={job.SubmitTime} />,
          Links: about?.Links[0] && (
            <span class="tags">
              {about.Links.map(({ Label, URL: url }, i) =>
                isWebAddress(url) ? (
                  <a key={i} href={url} target="_blank" rel="noreferrer">
                    {Label || url}
                  </a>
                ) : (
                  <span key={i}>
                    {Label} {url}
                  </span>
                ),
              )}
            </span>
          ),
        }}
      />
      {isLauncher(job) ? (
        <Children id={id} namespace={namespace} />
      ) : (
        <>
          <Progress job={job} />
          <Groups job={job} />
          <AllocationList only={{ namespace, filter: equals("JobID", id), key: id }} omit="Job" />
        </>
      )}
      {Object.keys(job.Meta).length > 0 && (
        <Section title="Meta">
          <Pairs pairs={job.Meta} empty="" />
        </Section>
      )}
    </>
  );
}

/** What stands between the job and what it asks for. */
function Progress({ job }: { job: Job }): JSX.Element {
  const { ID: id, Namespace: namespace } = job;
  const { value: deployment } = useQuery(
    (drover, options) => drover.jobs.latestDeployment({ id, namespace }, options),
    [id, namespace],
    { on: [`Deployment:${id}`] },
  );
  const { value: evaluations = [] } = useQuery(
    (drover, options) => drover.jobs.evaluations({ id, namespace }, options),
    [id, namespace],
    { on: [`Evaluation:${id}`] },
  );
  const latest =
    evaluations.find(({ Status }) => Status === "blocked") ??
    evaluations.find(({ Status }) => Status === "complete");
  return (
    <>
      {latest && !job.Stop && <PlacementFailures failures={latest.FailedTGAllocs} />}
      {deployment && (isActive(deployment) || deployment.JobVersion === job.Version) && (
        <Rollout deployment={deployment} />
      )}
    </>
  );
}

function Services({ job: { ID: id, Namespace: namespace } }: { job: Job }): JSX.Element {
  const query = useQuery(
    (drover, options) => drover.services.ofJob({ id, namespace }, options),
    [id, namespace],
    { on: [`Service:${id}`] },
  );
  return (
    <section class="card">
      <Loaded query={query}>{(all) => <Instances instances={all} />}</Loaded>
    </section>
  );
}

function Definition({ job }: { job: Job }): JSX.Element {
  const query = useQuery(
    (drover, options) => readSource(drover, job, options),
    [job.ID, job.Namespace, job.JobModifyIndex],
    { everyMs: 3_600_000 },
  );
  return (
    <Loaded query={query}>
      {({ text, variables, flags }) => (
        <>
          <section class="card">
            <pre class="code" tabIndex={0}>
              {text}
            </pre>
          </section>
          {variables && (
            <Section title="Variables">
              <pre class="code">{variables}</pre>
            </Section>
          )}
          {Object.keys(flags).length > 0 && (
            <Section title="Variables given by -var">
              <Facts facts={flags} />
            </Section>
          )}
        </>
      )}
    </Loaded>
  );
}
