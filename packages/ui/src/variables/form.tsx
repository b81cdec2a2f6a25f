import { DroverError, hasCode, quote } from "@drover/base";
import type { Variable } from "@drover/sdk/browser";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useSession } from "../live/session.js";
import { Button, Field, useAct } from "../parts/actions.js";
import { useUnsaved } from "../routing/unsaved.js";

type Item = readonly [key: string, value: string];

const BLANK: Item = ["", ""];

/** It saves only over the very `variable` that it began with. `onEnd` gets nothing if it was cancelled. */
export function VariableForm({
  variable,
  onEnd,
}: {
  variable?: Variable;
  onEnd: (saved?: Variable) => void;
}): JSX.Element {
  const session = useSession();
  const [path, setPath] = useState(variable?.Path ?? "");
  const [namespace, setNamespace] = useState(
    variable?.Namespace ?? (session.namespace === "*" ? "default" : session.namespace),
  );
  const [items, setItems] = useState<readonly Item[]>(variable ? Object.entries(variable.Items) : [BLANK]);
  const { isBusy, perform } = useAct();
  const [firstItems] = useState(items);
  const release = useUnsaved(items !== firstItems);
  const end = (saved?: Variable): void => {
    release();
    onEnd(saved);
  };
  async function save(): Promise<void> {
    const twice = items.find(([key], i) => items.findIndex(([other]) => other === key) < i);
    if (twice) throw new DroverError("invalid", `The key ${quote(twice[0])} is there twice.`);
    const input = {
      path: path.trim(),
      namespace: namespace.trim(),
      cas: variable?.ModifyIndex ?? 0,
      Items: Object.fromEntries(items),
    };
    end(await session.drover.variables.put(input).catch(explainConflict));
  }
  const submit = (event: Event): void => {
    event.preventDefault();
    void perform("Saving", save);
  };
  return (
    <form class="card stack padded" onSubmit={submit}>
      {!variable && (
        <div class="pair">
          <Field label="Path" isRequired hint="nomad/jobs/web" value={path} onChange={setPath} />
          <Field label="Namespace" isRequired value={namespace} onChange={setNamespace} />
        </div>
      )}
      {items.map(([key, value], i) => (
        <div key={i} class="item">
          <Field
            label="Key"
            isRequired
            value={key}
            onChange={(text) => setItems(items.with(i, [text, value]))}
          />
          <Field
            label="Value"
            type="lines"
            value={value}
            onChange={(text) => setItems(items.with(i, [key, text]))}
          />
          <Button
            label="Remove"
            lack={items.length > 1 ? undefined : "A variable needs an item."}
            onClick={() => setItems(items.toSpliced(i, 1))}
          />
        </div>
      ))}
      <div class="actions">
        <Button label="Add an Item" onClick={() => setItems([...items, BLANK])} />
        <Button label="Cancel" onClick={() => end()} />
        <Button label="Save" kind="primary" isBusy={isBusy} />
      </div>
    </form>
  );
}

/** The servers answer a conflict with the variable that is in the way, and no words. */
export function explainConflict(error: unknown): never {
  if (!hasCode(error, "conflict")) throw error;
  throw new DroverError(
    "conflict",
    "Someone else has made, changed or locked this variable meanwhile. Nothing was overwritten.",
  );
}
