import { mapValues } from "@drover/base";
import type { Variable } from "@drover/sdk/browser";
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { useQuery } from "../live/query.js";
import { useSession } from "../live/session.js";
import { Button, Toggle, TwoStep } from "../parts/actions.js";
import { Time } from "../parts/marks.js";
import { type Crumb, Facts, Page, Section } from "../parts/page.js";
import { Loaded } from "../parts/states.js";
import { Pairs } from "../parts/table.js";
import { type Named, paths } from "../routing/paths.js";
import { navigate } from "../routing/place.js";
import { explainConflict, VariableForm } from "./form.js";
import { POLLED } from "./list.js";

const WITHIN: Crumb[] = [["Variables", "/ui/variables"]];

export function NewVariablePage(): JSX.Element {
  return (
    <Page title="New variable" within={WITHIN}>
      <VariableForm
        onEnd={(saved) => navigate(saved ? paths.variable(saved.Path, saved.Namespace) : "/ui/variables")}
      />
    </Page>
  );
}

export function VariablePage({ id: path, namespace }: Named): JSX.Element {
  const { drover, lacks } = useSession();
  const [edited, setEdited] = useState<Variable>();
  const [isShown, setShown] = useState(false);
  const subject = { path, namespace };
  const query = useQuery((_, options) => drover.variables.read(subject, options), [subject], {
    ...POLLED,
    lack: lacks("variables.read", subject),
  });
  const { value } = query;
  const remove = async (): Promise<void> => {
    await drover.variables.delete({ ...subject, cas: value?.ModifyIndex }).catch(explainConflict);
    navigate("/ui/variables");
  };
  const actions = value && !edited && (
    <>
      <Button label="Edit" lack={lacks("variables.put", subject)} onClick={() => setEdited(value)} />
      <TwoStep
        key={value.ModifyIndex}
        label="Delete Variable"
        kind="danger"
        lack={lacks("variables.delete", subject)}
        act={remove}
      >
        <p>
          <strong>{path}</strong> and its items are gone for good.
        </p>
      </TwoStep>
    </>
  );
  return (
    <Page title={path} within={WITHIN} actions={actions}>
      {edited ? (
        <VariableForm variable={edited} onEnd={() => setEdited(undefined)} />
      ) : (
        <Loaded query={query}>
          {({ Items, CreateTime, ModifyTime, Lock }) => (
            <>
              <Facts
                facts={{
                  Namespace: namespace,
                  Made: <Time at={CreateTime} />,
                  Changed: <Time at={ModifyTime} />,
                  Lock: Lock && `Held, for ${Lock.TTL} at a time`,
                }}
              />
              <Section
                title="Items"
                actions={<Toggle label="Show values" isOn={isShown} onChange={setShown} />}
              >
                <Pairs pairs={isShown ? Items : mapValues(Items, () => "••••••••")} empty="It has none." />
              </Section>
            </>
          )}
        </Loaded>
      )}
    </Page>
  );
}
