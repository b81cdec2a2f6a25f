import type { Job } from "@drover/sdk/browser";
import type { JSX } from "preact";
import { useQuery } from "../live/query.js";
import { useSession } from "../live/session.js";
import { TwoStep } from "../parts/actions.js";
import { Badge, Time } from "../parts/marks.js";
import { Section } from "../parts/page.js";
import { Empty, Loaded } from "../parts/states.js";
import { Diff } from "./diff.js";

export function Versions({ job }: { job: Job }): JSX.Element {
  const { ID: id, Namespace: namespace } = job;
  const query = useQuery(
    (drover, options) => drover.jobs.versions({ id, namespace, diffs: true }, options),
    [id, namespace],
    {
      on: [`Job:${id}`, `Deployment:${id}`],
    },
  );
  return (
    <Loaded query={query}>
      {({ Versions: versions, Diffs }) =>
        versions.map(({ Version, Stable, VersionTag, SubmitTime }, i) => (
          <Section
            key={Version}
            title={
              <>
                Version {Version}
                {i === 0 && <Badge status="current" tone="busy" />}
                {Stable && <Badge status="stable" />}
                {VersionTag && <Badge status={VersionTag.Name} tone="plain" />}
                <span class="muted">
                  <Time at={SubmitTime} />
                </span>
              </>
            }
            actions={i > 0 && <Revert id={id} namespace={namespace} to={Version} from={job.Version} />}
          >
            {Diffs?.[i] ? <Diff diff={Diffs[i]} /> : <Empty>This is the oldest version that is kept.</Empty>}
          </Section>
        ))
      }
    </Loaded>
  );
}

export function Revert({
  id,
  namespace,
  to,
  from,
}: {
  id: string;
  namespace: string;
  to: number;
  from: number;
}): JSX.Element {
  const { drover, lacks } = useSession();
  const revert = (): Promise<unknown> =>
    drover.jobs.revert({ id, namespace, JobVersion: to, EnforcePriorVersion: from });
  return (
    <TwoStep key={from} label="Revert Version" lack={lacks("jobs.revert", { namespace })} act={revert}>
      <p>
        <strong>{id}</strong> gets a new version that is the same as version {to}.
      </p>
    </TwoStep>
  );
}
