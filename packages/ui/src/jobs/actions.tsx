import { lookUp } from "@drover/base";
import { type Job, toBase64 } from "@drover/sdk/browser";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { unlessMissing } from "../live/query.js";
import { useSession } from "../live/session.js";
import { Button, Field, TwoStep } from "../parts/actions.js";
import { paths } from "../routing/paths.js";
import { navigate } from "../routing/place.js";

/** Whether it runs nothing itself, and only has children. */
export function isLauncher({ Periodic, ParameterizedJob, Dispatched }: Job): boolean {
  return Periodic !== null || (ParameterizedJob !== null && !Dispatched);
}

export function JobActions({ job }: { job: Job }): JSX.Element {
  const { drover, lacks } = useSession();
  const { ID: id, Namespace: namespace, Name, Stop, Version: version, JobModifyIndex } = job;
  const isParameterized = job.ParameterizedJob !== null && !job.Dispatched;
  const mayRegister = lacks("jobs.register", { namespace });
  const start = async (): Promise<unknown> => {
    const Submission = await unlessMissing(drover.jobs.submission({ id, namespace, version }));
    return drover.jobs.register({
      namespace,
      Job: { ...job, Stop: false },
      Submission,
      EnforceIndex: true,
      JobModifyIndex,
    });
  };
  return (
    <>
      {!Stop && isParameterized && <Dispatch job={job} />}
      {!Stop && job.Periodic && !isParameterized && (
        <TwoStep
          label="Launch Now"
          lack={lacks("jobs.forceLaunch", { namespace })}
          act={() => drover.jobs.forceLaunch({ id, namespace })}
        >
          <p>
            A child of <strong>{Name}</strong> starts now, outside its schedule.
          </p>
        </TwoStep>
      )}
      {!job.ParentID && (
        <Button
          label="Edit"
          lack={mayRegister}
          onClick={() => navigate(`${paths.job(id, namespace)}/edit`)}
        />
      )}
      {Stop ? (
        <TwoStep key="start" label="Start Job" kind="primary" lack={mayRegister} act={start}>
          <p>
            <strong>{Name}</strong> runs again, as it was when it was stopped.
          </p>
        </TwoStep>
      ) : (
        <TwoStep
          key="stop"
          label="Stop Job"
          kind="danger"
          lack={lacks("jobs.stop", { namespace })}
          act={() => drover.jobs.stop({ id, namespace })}
        >
          <p>
            <strong>{Name}</strong>{" "}
            {isLauncher(job) ? "launches no more children" : "stops all its allocations"}. It can be started
            again.
          </p>
        </TwoStep>
      )}
    </>
  );
}

function Dispatch({
  job: { ID: id, Namespace: namespace, Meta: usual, ParameterizedJob: terms },
}: {
  job: Job;
}): JSX.Element | null {
  const { drover, lacks } = useSession();
  const [meta, setMeta] = useState<Record<string, string>>({});
  const [payload, setPayload] = useState("");
  if (!terms) return null;
  const dispatch = async (): Promise<void> => {
    const Meta = Object.fromEntries(Object.entries(meta).filter(([, value]) => value !== ""));
    const { DispatchedJobID } = await drover.jobs.dispatch({
      id,
      namespace,
      Meta,
      Payload: toBase64(new TextEncoder().encode(payload)),
    });
    navigate(paths.job(DispatchedJobID, namespace));
  };
  return (
    <TwoStep label="Dispatch Job" kind="primary" lack={lacks("jobs.dispatch", { namespace })} act={dispatch}>
      <p>
        A child of <strong>{id}</strong> starts with this input.
      </p>
      {[...terms.MetaRequired, ...terms.MetaOptional].map((key) => (
        <Field
          key={key}
          label={key}
          isRequired={terms.MetaRequired.includes(key)}
          hint={lookUp(usual, key)}
          value={lookUp(meta, key) ?? ""}
          onChange={(value) => setMeta({ ...meta, [key]: value })}
        />
      ))}
      {terms.Payload !== "forbidden" && (
        <Field
          label="Payload"
          type="lines"
          isRequired={terms.Payload === "required"}
          value={payload}
          onChange={setPayload}
        />
      )}
    </TwoStep>
  );
}
