import type { Finding, Job } from "@drover/sdk/browser";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useQuery } from "../live/query.js";
import { useSession } from "../live/session.js";
import { Button, Field } from "../parts/actions.js";
import { IdLink, Points } from "../parts/marks.js";
import { Section } from "../parts/page.js";
import { Loaded, Problem } from "../parts/states.js";
import { paths } from "../routing/paths.js";

/** Each asking runs the scheduler, so it does not follow every allocation. */
const EVERY_MS = 10_000;

export function Why({ job: { ID: id, Namespace: namespace } }: { job: Job }): JSX.Element {
  const query = useQuery((drover, options) => drover.jobs.why({ id, namespace }, options), [id, namespace], {
    on: [`Job:${id}`, `Evaluation:${id}`],
    everyMs: EVERY_MS,
  });
  return (
    <>
      <Loaded query={query}>
        {({ Summary, Findings, Remedy }) => (
          <>
            <p class="text">{Summary}</p>
            <FindingList findings={Findings} />
            {Remedy && (
              <div class="notice good">
                <strong>The smallest change that would fit</strong>
                <Points points={Remedy.Changes} />
              </div>
            )}
          </>
        )}
      </Loaded>
      <OnOneNode id={id} namespace={namespace} />
    </>
  );
}

function OnOneNode({ id, namespace }: { id: string; namespace: string }): JSX.Element {
  const { drover, lacks } = useSession();
  const [node, setNode] = useState("");
  const [answer, setAnswer] = useState<{ findings?: readonly Finding[]; error?: unknown }>({});
  const ask = (event: Event): void => {
    event.preventDefault();
    drover.jobs.why({ id, namespace, node: node.trim() }).then(
      ({ Findings }) => setAnswer({ findings: Findings }),
      (error: unknown) => setAnswer({ error }),
    );
  };
  return (
    <Section title="On one client">
      <form class="stack padded" onSubmit={ask}>
        <div class="flag narrow">
          <Field label="Client" hint="Its name" value={node} onChange={setNode} isRequired />
          <Button label="Ask" lack={lacks("nodes.list")} />
        </div>
        {answer.error !== undefined && <Problem error={answer.error} />}
        <FindingList findings={answer.findings ?? []} />
      </form>
    </Section>
  );
}

function FindingList({ findings }: { findings: readonly Finding[] }): JSX.Element {
  return (
    <>
      {findings.map(({ Kind, Summary, Details, Stderr = [], Advice, NeedsAction, AllocID }) => (
        <div key={Summary} class={`notice ${Kind === "crash" ? "bad" : NeedsAction ? "warn" : "busy"}`}>
          <strong>{Summary}</strong> {AllocID && <IdLink id={AllocID} to={paths.allocation} />}
          <Points points={Details} />
          {Stderr.length > 0 && (
            <pre class="code" aria-label="The end of its stderr">
              {Stderr.join("\n")}
            </pre>
          )}
          {Advice && <p class="muted">{Advice}</p>}
        </div>
      ))}
    </>
  );
}
