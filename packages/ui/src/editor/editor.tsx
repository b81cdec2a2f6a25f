// Nothing is run that has not been planned, and only if the job is still as the plan found it.
import { encodingOf, explain } from "@drover/base";
import type { BrowserDrover, JobPlan, JobSpec } from "@drover/sdk/browser";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useQuery } from "../live/query.js";
import { useSession } from "../live/session.js";
import { useWork } from "../live/work.js";
import { Action, Button, Field, useAct } from "../parts/actions.js";
import { type Crumb, Page } from "../parts/page.js";
import { Loaded, Problem } from "../parts/states.js";
import { type Named, paths } from "../routing/paths.js";
import { navigate } from "../routing/place.js";
import { CodeBox } from "./code-box.js";
import { PlanReview } from "./plan.js";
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

interface Planned extends Named {
  readonly job: JobSpec;
  readonly plan: JobPlan;
}

export function EditorPage({ job }: { job?: Named }): JSX.Element {
  const { namespace, lacks } = useSession();
  const source = useQuery(
    async (drover, options) =>
      job
        ? readSource(drover, await drover.jobs.read(job, options), options)
        : { text: STARTER, variables: "" },
    [job],
    { everyMs: 3_600_000, lack: lacks("jobs.plan", { namespace: job?.namespace ?? namespace }) },
  );
  // What is being typed outlives whatever becomes of the job.
  const [first, setFirst] = useState<Source>();
  if (source.value && !first) setFirst(source.value);
  return (
    <Page
      title={job ? `Edit ${job.id}` : "Run a job"}
      within={job ? [JOBS, [job.id, paths.job(job.id, job.namespace)]] : [JOBS]}
    >
      <Loaded query={first ? { value: first } : source}>
        {(value) => (
          <Editor
            first={value}
            usualNamespace={job?.namespace ?? (namespace === "*" ? "default" : namespace)}
          />
        )}
      </Loaded>
    </Page>
  );
}

function Editor({ first, usualNamespace }: { first: Source; usualNamespace: string }): JSX.Element {
  const { drover, lacks } = useSession();
  const [source, setSource] = useState(first);
  const [refusal, setRefusal] = useState<{ error: unknown; mistakes: readonly Mistake[] }>();
  const [planned, setPlanned] = useState<Planned>();
  const { isBusy, perform } = useAct();
  useWork(
    (signal) => {
      if (source !== first) addEventListener("beforeunload", (event) => event.preventDefault(), { signal });
    },
    [source === first],
  );

  const edit = (changes: Partial<Source>): void => {
    setSource({ ...source, ...changes });
    setRefusal(undefined);
  };
  const open = async (file: File | undefined): Promise<void> => {
    if (file) edit({ text: textOf(new Uint8Array(await file.arrayBuffer())) });
  };
  const submit = (event: Event): void => {
    event.preventDefault();
    const refused = (error: unknown): void => setRefusal({ error, mistakes: mistakesIn(explain(error)) });
    void perform("Plan", () => makePlan(drover, source, usualNamespace).then(setPlanned, refused));
  };
  if (planned) {
    const { id, namespace, job: Job, plan } = planned;
    const run = async (): Promise<void> => {
      const Submission = {
        Source: source.text,
        Variables: source.variables,
        Format: /^\s*\{/.test(source.text) ? "json" : "hcl2",
      };
      await drover.jobs.register({
        namespace,
        Job,
        Submission,
        EnforceIndex: true,
        JobModifyIndex: plan.JobModifyIndex,
      });
      navigate(paths.job(id, namespace));
    };
    return (
      <PlanReview {...planned}>
        <Button label="Back to the Editor" onClick={() => setPlanned(undefined)} />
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
      <div class="actions">
        <label class="button">
          Open a File
          <input
            class="unseen"
            type="file"
            onChange={({ currentTarget }) => void open(currentTarget.files?.[0])}
          />
        </label>
        <Button label="Plan" kind="primary" isBusy={isBusy} />
      </div>
    </form>
  );
}

async function makePlan(
  drover: BrowserDrover,
  { text: JobHCL, variables: Variables }: Source,
  usual: string,
): Promise<Planned> {
  // Only the first gives the places of mistakes, and only the second tells whether the file names a namespace.
  await drover.jobs.parse({ namespace: usual, JobHCL, Variables, Canonicalize: true });
  const job = await drover.jobs.parse({ namespace: usual, JobHCL, Variables });
  const [id, namespace] = [job.ID ?? "", job.Namespace || usual];
  return { id, namespace, job, plan: await drover.jobs.plan({ id, namespace, Job: job, Diff: true }) };
}

/** As editors save it: in UTF-8 or UTF-16, with any line ends. */
function textOf(bytes: Uint8Array): string {
  return new TextDecoder(encodingOf(bytes)).decode(bytes).replace(/\r\n?/g, "\n");
}
