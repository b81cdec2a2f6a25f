// A deployment as it rolls, with the ways to steer it.
import { awaitsPromotion, type DeploymentGroup, isActive } from "@drover/model";
import type { Deployment } from "@drover/sdk/browser";
import type { JSX } from "preact";
import { Revert } from "../jobs/versions.js";
import { useQuery } from "../live/query.js";
import { useSession } from "../live/session.js";
import { Action, TwoStep } from "../parts/actions.js";
import { Badge, Bar, Time } from "../parts/marks.js";
import { Section } from "../parts/page.js";
import { Table } from "../parts/table.js";
import { paths } from "../routing/paths.js";

export function DeploymentBadge({
  deployment: { Status, TaskGroups },
}: {
  deployment: Deployment;
}): JSX.Element {
  const waiting = Object.values(TaskGroups).filter(awaitsPromotion);
  const isReady = waiting.length > 0 && waiting.every(hasHealthyCanaries);
  if (Status !== "running") return <Badge status={Status} />;
  return isReady ? <Badge status="awaits promotion" tone="warn" /> : <Badge status="rolling" />;
}

const hasHealthyCanaries = ({ HealthyAllocs, DesiredCanaries }: DeploymentGroup): boolean =>
  HealthyAllocs >= DesiredCanaries;

export function Progress({ groups }: { groups: readonly DeploymentGroup[] }): JSX.Element {
  const total = (key: "DesiredTotal" | "PlacedAllocs" | "HealthyAllocs" | "UnhealthyAllocs"): number =>
    groups.reduce((sum, group) => sum + group[key], 0);
  const [healthy, unhealthy] = [total("HealthyAllocs"), total("UnhealthyAllocs")];
  const shares = [
    { name: "healthy", count: healthy },
    { name: "starting", count: total("PlacedAllocs") - healthy - unhealthy },
    { name: "unhealthy", count: unhealthy },
  ];
  return (
    <span class="meter">
      <span>
        {healthy} of {total("DesiredTotal")} healthy{unhealthy > 0 && `, ${unhealthy} unhealthy`}
      </span>
      <Bar shares={shares} whole={total("DesiredTotal")} />
    </span>
  );
}

export function Rollout({ deployment }: { deployment: Deployment }): JSX.Element {
  const { ID, JobVersion, StatusDescription, TaskGroups } = deployment;
  const title = (
    <>
      <a href={paths.deployment(ID)}>Deployment of version {JobVersion}</a>
      <DeploymentBadge deployment={deployment} />
      <span class="muted">{StatusDescription}</span>
    </>
  );
  const groups = Object.entries(TaskGroups);
  return (
    <Section title={title} actions={<Steering deployment={deployment} />}>
      <Table
        rows={groups}
        keyOf={([name]) => name}
        empty="It has no groups."
        columns={[
          { title: "Group", cell: ([name]) => name },
          { title: "Progress", cell: ([, group]) => <Progress groups={[group]} /> },
          groups.some(([, group]) => group.DesiredCanaries > 0) && {
            title: "Canaries",
            cell: ([, { DesiredCanaries, PlacedCanaries, Promoted }]) =>
              DesiredCanaries === 0
                ? "None"
                : Promoted
                  ? "Promoted"
                  : `${PlacedCanaries.length} of ${DesiredCanaries} placed`,
          },
          {
            title: "If it fails",
            isMinor: true,
            cell: ([, { AutoRevert }]) => (AutoRevert ? "It is reverted" : "It stays as it is"),
          },
          isActive(deployment) && {
            title: "Deadline",
            isMinor: true,
            cell: ([, { RequireProgressBy }]) => RequireProgressBy && <Time at={RequireProgressBy} />,
          },
        ]}
      />
    </Section>
  );
}

function Steering({ deployment }: { deployment: Deployment }): JSX.Element {
  const { drover, lacks } = useSession();
  const { ID: id, JobID, Namespace: namespace, Status, TaskGroups } = deployment;
  const waiting = Object.values(TaskGroups).filter(awaitsPromotion);
  const Pause = Status !== "paused";
  if (!isActive(deployment)) return <>{Status === "failed" && <RevertToStable deployment={deployment} />}</>;
  return (
    <>
      {waiting.length > 0 && (
        <Action
          label="Promote Canaries"
          kind="primary"
          lack={
            lacks("deployments.promote", { namespace }) ??
            (waiting.every(hasHealthyCanaries) ? undefined : "Not all canaries are healthy yet.")
          }
          act={() => drover.deployments.promote({ id, All: true })}
        />
      )}
      <Action
        label={Pause ? "Pause" : "Resume"}
        lack={lacks("deployments.pause", { namespace })}
        act={() => drover.deployments.pause({ id, Pause })}
      />
      <RevertToStable deployment={deployment} />
      <TwoStep
        label="Fail Deployment"
        kind="danger"
        lack={lacks("deployments.fail", { namespace })}
        act={() => drover.deployments.fail({ id })}
      >
        <p>
          The rollout of <strong>{JobID}</strong> stops here. With <code>auto_revert</code>, the job goes back
          to its last stable version.
        </p>
      </TwoStep>
    </>
  );
}

/** Offered while the deployment's version is the job's current one. */
function RevertToStable({
  deployment: { JobID: id, Namespace: namespace, JobVersion, JobCreateIndex },
}: {
  deployment: Deployment;
}): JSX.Element | null {
  const { value } = useQuery(
    (drover, options) => drover.jobs.versions({ id, namespace }, options),
    [id, namespace],
    { on: [`Job:${id}`] },
  );
  const [current, ...older] = value?.Versions ?? [];
  const stable = older.find(({ Stable, Stop }) => Stable && !Stop);
  if (!stable || current?.Version !== JobVersion || current.CreateIndex !== JobCreateIndex) return null;
  return <Revert id={id} namespace={namespace} to={stable.Version} from={JobVersion} />;
}
