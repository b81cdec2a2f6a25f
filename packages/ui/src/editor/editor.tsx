// Nothing is run that has not been planned, and only if the job is still as the plan found it.
import { encodingOf, explain } from "@drover/base";
import type { Job } from "@drover/sdk/browser";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useQuery } from "../live/query.js";
import { type Session, useSession } from "../live/session.js";
import { Action, Button, Field, useAct } from "../parts/actions.js";
import { type Crumb, Page } from "../parts/page.js";
import { Loaded, Problem } from "../parts/states.js";
import { type Named, paths } from "../routing/paths.js";
import { navigate } from "../routing/place.js";
import { useUnsaved } from "../routing/unsaved.js";
import { CodeBox } from "./code-box.js";
import { PlanReview } from "./plan.js";
import { type Planned, planSource, planWithCurrentCounts, recountsIn } from "./planning.js";
import { type Mistake, mistakesIn, readSource, type Source } from "./source.js";

const JOBS: Crumb = ["Jobs", "/ui/jobs"];
const NO_MISTAKES: readonly Mistake[] = [];
const STARTER = `job "web" {
  group "web" {
    count = 1

    network {
      port "http" { to = 80 }
    }

    task "server" {
      driver = "docker"

      config {
        image = "nginx:alpine"
        ports = ["http"]
      }
    }
  }
}
`;

interface Start {
  readonly source: Source;
  /** As it was then. */
  readonly job?: Job;
  /** For a file that names none. */
  readonly namespace: string;
}

export function EditorPage({ job }: { job?: Named }): JSX.Element {
  const session = useSession();
  const start = useQuery(
    async (drover, options): Promise<Start> => {
      if (!job)
        return { source: { text: STARTER, variables: "", flags: {} }, namespace: await homeOf(session) };
      const found = await drover.jobs.read(job, options);
      return { source: await readSource(drover, found, options), job: found, namespace: job.namespace };
    },
    [job, session.namespace],
    {
      everyMs: 3_600_000,
      lack: session.lacks("jobs.plan", { namespace: job?.namespace ?? session.namespace }),
    },
  );
  // What is being typed outlives whatever becomes of the job.
  const [first, setFirst] = useState<Start>();
  if (start.value && !first) setFirst(start.value);
  return (
    <Page
      title={job ? `Edit ${job.id}` : "Run a job"}
      within={job ? [JOBS, [job.id, paths.job(job.id, job.namespace)]] : [JOBS]}
    >
      <Loaded query={first ? { value: first } : start}>
        {(value) => <Editor {...value} namespace={(start.value ?? value).namespace} />}
      </Loaded>
    </Page>
  );
}

/** The chosen namespace, or else one in which the token may plan. */
async function homeOf({ drover, namespace, lacks }: Session): Promise<string> {
  if (namespace !== "*") return namespace;
  const names = ["default", ...(await drover.namespaces.list()).map(({ Name }) => Name)];
  return names.find((name) => !lacks("jobs.plan", { namespace: name })) ?? "default";
}

function Editor({ source: first, job: edited, namespace: usualNamespace }: Start): JSX.Element {
  const { drover, lacks } = useSession();
  const [source, setSource] = useState(first);
  const [refusal, setRefusal] = useState<{ error: unknown; mistakes: readonly Mistake[] }>();
  const [planned, setPlanned] = useState<Planned>();
  const { isBusy, perform } = useAct();
  const release = useUnsaved(source !== first);

  const edit = (changes: Partial<Source>): void => {
    setSource({ ...source, ...changes });
    setRefusal(undefined);
  };
  const open = async (input: HTMLInputElement): Promise<void> => {
    const file = input.files?.[0];
    // Or else choosing it again, once it has been changed, would do nothing.
    input.value = "";
    if (file) edit({ text: textOf(new Uint8Array(await file.arrayBuffer())) });
  };
  const submit = (event: Event): void => {
    event.preventDefault();
    const refused = (error: unknown): void => setRefusal({ error, mistakes: mistakesIn(explain(error)) });
    void perform("Plan", () => planSource(drover, source, usualNamespace).then(setPlanned, refused));
  };
  if (planned) {
    const { id, namespace, job, plan } = planned;
    const isSame = edited?.ID === id && edited.Namespace === namespace;
    const keepCounts = (): Promise<void> => planWithCurrentCounts(drover, planned).then(setPlanned);
    const run = async (): Promise<void> => {
      const Submission = {
        Source: source.text,
        Variables: source.variables,
        VariableFlags: source.flags,
        Format: /^\s*\{/.test(source.text) ? "json" : "hcl2",
      };
      await drover.jobs.register({
        namespace,
        Job: job,
        Submission,
        EnforceIndex: true,
        JobModifyIndex: plan.JobModifyIndex,
      });
      release();
      navigate(paths.job(id, namespace));
    };
    return (
      <PlanReview {...planned} isOvertaken={isSame && edited.JobModifyIndex !== plan.JobModifyIndex}>
        <Button label="Back to the Editor" onClick={() => setPlanned(undefined)} />
        {recountsIn(plan).length > 0 && <Action label="Keep the Current Counts" act={keepCounts} />}
        <Action label="Run" kind="primary" lack={lacks("jobs.register", { namespace })} act={run} />
      </PlanReview>
    );
  }
  return (
    <form class="stack" onSubmit={submit}>
      <CodeBox
        text={source.text}
        mistakes={refusal?.mistakes ?? NO_MISTAKES}
        onChange={(text) => edit({ text })}
      />
      {refusal?.mistakes.length === 0 && <Problem error={refusal.error} />}
      <Field
        label="Variables"
        type="lines"
        hint='name = "value"'
        value={source.variables}
        onChange={(variables) => edit({ variables })}
      />
      {Object.entries(source.flags).map(([name, value]) => (
        <div key={name} class="flag">
          <Field
            label={`-var ${name}`}
            type="lines"
            value={value}
            onChange={(text) => edit({ flags: { ...source.flags, [name]: text } })}
          />
          <Button
            label={`Drop ${name}`}
            onClick={() =>
              edit({
                flags: Object.fromEntries(Object.entries(source.flags).filter(([key]) => key !== name)),
              })
            }
          />
        </div>
      ))}
      <div class="actions">
        <label class="button">
          Open a File
          <input class="unseen" type="file" onChange={({ currentTarget }) => void open(currentTarget)} />
        </label>
        <Button label="Plan" kind="primary" isBusy={isBusy} />
      </div>
    </form>
  );
}

/** As editors save it: in UTF-8 or UTF-16, with any line ends. */
function textOf(bytes: Uint8Array): string {
  return new TextDecoder(encodingOf(bytes)).decode(bytes).replace(/\r\n?/g, "\n");
}
