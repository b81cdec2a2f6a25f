import { DroverError } from "@drover/base";
import type { JSX } from "preact";
import { useContext, useState } from "preact/hooks";
import { useSession } from "../live/session.js";
import { Button, Field, useAct } from "../parts/actions.js";
import { Tags, Time } from "../parts/marks.js";
import { Facts, Page, Section } from "../parts/page.js";
import { Empty } from "../parts/states.js";
import { KeysContext } from "./keys.js";

export function SignInPage(): JSX.Element {
  const { principal } = useSession();
  const { isSignedIn, signIn, signOut } = useContext(KeysContext);
  const [secret, setSecret] = useState("");
  const { isBusy, perform } = useAct();
  const submit = (event: Event): void => {
    event.preventDefault();
    void perform("Signing in", async () => {
      if (!/^[!-~]+$/.test(secret.trim()))
        throw new DroverError("invalid", "That is not a token's secret ID.");
      await signIn(secret.trim());
    });
  };
  if (principal.Kind === "anyone")
    return (
      <Page title="Sign in">
        <Empty>This cluster has ACLs off, so there is no need to.</Empty>
      </Page>
    );
  return (
    <Page
      title={isSignedIn ? "Your token" : "Sign in"}
      actions={isSignedIn && <Button label="Sign Out" onClick={signOut} />}
    >
      {isSignedIn && (
        <Facts
          facts={{
            Name: principal.Name,
            Accessor: <code>{principal.ID}</code>,
            Policies: principal.IsManagement ? (
              "All: it is a management token"
            ) : (
              <Tags tags={principal.Policies.map(({ Name }) => Name)} />
            ),
            Expires: principal.ExpiresAt === null ? "Never" : <Time at={principal.ExpiresAt} />,
          }}
        />
      )}
      <Section title={isSignedIn ? "Use another token" : "With a token"}>
        <form class="stack padded narrow" onSubmit={submit}>
          <Field label="Secret ID" type="password" isRequired value={secret} onChange={setSecret} />
          <p class="muted">
            This browser keeps it until you sign out. Or, where the CLI has your token, run{" "}
            <code>drover ui -authenticate</code>.
          </p>
          <div>
            <Button label="Sign In" kind="primary" isBusy={isBusy} />
          </div>
        </form>
      </Section>
    </Page>
  );
}
