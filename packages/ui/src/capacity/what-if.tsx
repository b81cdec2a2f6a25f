import type { BrowserDrover, Forecast } from "@drover/sdk/browser";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useSession } from "../live/session.js";
import { Button, Field, useAct } from "../parts/actions.js";
import { Section } from "../parts/page.js";
import { Problem } from "../parts/states.js";
import { Outcome } from "./outcome.js";

const BLANK = { lostNames: "", lose: "", drained: "", each: "", count: "", like: "", jobFile: "" };
type Form = typeof BLANK;

const FIELDS: readonly [key: keyof Form, label: string, hint: string][] = [
  ["lostNames", "Lose these clients", "client1, client2"],
  ["lose", "Lose those that match", 'meta.rack == "r3"'],
  ["drained", "Drain these clients", "client3"],
  ["each", "Lose each in turn, by", "meta.rack"],
  ["count", "Add so many clients", "0"],
  ["like", "That are like", "client1"],
];

export function WhatIf(): JSX.Element {
  const { drover, namespace, lacks } = useSession();
  const [form, setForm] = useState(BLANK);
  const [answer, setAnswer] = useState<{ forecast?: Forecast; error?: unknown }>({});
  const { isBusy, perform } = useAct();
  const submit = (event: Event): void => {
    event.preventDefault();
    const asking = (): Promise<void> =>
      ask(drover, form, namespace === "*" ? "default" : namespace).then(
        (forecast) => setAnswer({ forecast }),
        (error: unknown) => setAnswer({ error }),
      );
    void perform("Simulate", asking);
  };
  const field = (key: keyof Form): { value: string; onChange: (value: string) => void } => ({
    value: form[key],
    onChange: (value) => setForm({ ...form, [key]: value }),
  });
  return (
    <>
      <Section title="Try a change on a copy of the cluster">
        <form class="stack padded" onSubmit={submit}>
          <div class="pair">
            {FIELDS.map(([key, label, hint]) => (
              <Field
                key={key}
                label={label}
                hint={hint}
                type={key === "count" ? "number" : "text"}
                {...field(key)}
              />
            ))}
          </div>
          <Field label="Run this job file" type="lines" {...field("jobFile")} />
          <div class="actions">
            <Button
              label="Simulate"
              kind="primary"
              isBusy={isBusy}
              lack={lacks("simulations.whatIf") ?? lacks("nodes.list")}
            />
          </div>
        </form>
      </Section>
      {answer.error !== undefined && <Problem error={answer.error} />}
      {answer.forecast && <Outcome forecast={answer.forecast} />}
    </>
  );
}

/** `usual` is the namespace of a job file that names none. */
async function ask(drover: BrowserDrover, form: Form, usual: string): Promise<Forecast> {
  const names = (text: string): string[] =>
    text
      .split(",")
      .map((name) => name.trim())
      .filter(Boolean);
  const job = form.jobFile.trim()
    ? await drover.jobs.parse({ namespace: usual, JobHCL: form.jobFile })
    : undefined;
  return drover.simulations.whatIf({
    LoseNodes: names(form.lostNames),
    Lose: form.lose.trim(),
    DrainNodes: names(form.drained),
    Each: form.each.trim(),
    AddNodes: Number(form.count),
    Like: form.like.trim(),
    ...(job && { Job: job, namespace: job.Namespace || usual }),
  });
}
