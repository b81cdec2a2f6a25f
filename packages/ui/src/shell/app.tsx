// Finds out whose token the browser holds, and keeps the feed going for the pages.
import { ANYONE, principalOf } from "@drover/acl";
import { explain, hasCode } from "@drover/base";
import { connectFromBrowser, type Signatures } from "@drover/sdk/browser";
import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { type Contact, Feed } from "../live/feed.js";
import { lackOf } from "../live/permissions.js";
import { useQueryOn } from "../live/query.js";
import { type Session, SessionContext } from "../live/session.js";
import { useStored } from "../live/stored.js";
import { useWork } from "../live/work.js";
import { ComplaintContext } from "../parts/actions.js";
import { Loaded } from "../parts/states.js";
import { withQuery } from "../routing/paths.js";
import { navigate, PlaceContext, useAddressBar } from "../routing/place.js";
import { Frame } from "./frame.js";
import { type Keys, KeysContext } from "./keys.js";
import { CurrentPage } from "./pages.js";

const ACL_TOPICS = ["ACLToken", "ACLPolicy", "ACLRole"];

export function App({ signatures }: { signatures: Signatures }): JSX.Element {
  const place = useAddressBar();
  const isSeen = useIsSeen();
  const [token, setToken] = useStored("token", "");
  const [namespace, setNamespace] = useStored("namespace", "*");
  const [contact, setContact] = useState<Contact>("connecting");
  const [complaint, setComplaint] = useState("");
  const connect = (secret: string): Session["drover"] =>
    connectFromBrowser(signatures, { origin: location.origin, token: secret });
  const drover = useMemo(() => connect(token), [token]);
  const feed = useMemo(() => new Feed(), []);

  // `drover ui` passes these. Neither stays in the address.
  const { ott, namespace: wanted, ...rest } = Object.fromEntries(place.searchParams);
  useWork(async () => {
    if (ott === undefined && wanted === undefined) return;
    if (wanted) setNamespace(wanted);
    if (ott)
      await connect("")
        .oneTimeTokens.exchange({ OneTimeSecretID: ott })
        .then(
          ({ Token }) => setToken(Token.SecretID),
          (error: unknown) => setComplaint(`That link does not sign in any more. ${explain(error)}`),
        );
    navigate(withQuery(place.pathname, rest), { replaces: true });
  }, [ott, wanted]);

  // Stale, so that the pages can say what is wrong while there is no leader.
  const bearer = useQueryOn(
    { drover, feed, isSeen },
    (_, options) => drover.rights.read({ stale: true }, options),
    [],
    {
      on: ACL_TOPICS,
      lack: ott ? "Signing in" : undefined,
    },
  );
  const isRefused = token !== "" && hasCode(bearer.error, "forbidden");
  useWork(() => {
    if (!isRefused) return;
    setToken("");
    setComplaint("You have been signed out: your token has expired, or has been deleted.");
  }, [isRefused]);

  const principal = useMemo(
    () => bearer.value && (bearer.value.IsEnforced ? principalOf(bearer.value) : ANYONE),
    [bearer.value],
  );
  const hasEvents =
    principal && (principal.rights.inSomeNamespace("read-job") || principal.rights.over("Node", "read"));
  useWork(
    async (signal) => {
      if (isSeen && hasEvents !== undefined)
        await feed[hasEvents ? "follow" : "poll"](drover, setContact, signal);
    },
    [drover, isSeen, hasEvents],
  );

  if (!principal)
    return (
      <main class="alone">
        <Loaded query={{ error: isRefused ? undefined : bearer.error }}>{() => null}</Loaded>
      </main>
    );
  const lacks: Session["lacks"] = (operation, subject) =>
    lackOf(principal.rights, signatures[operation].permission, subject);
  const keys: Keys = {
    isSignedIn: token !== "",
    signOut: () => setToken(""),
    async signIn(secret) {
      await connect(secret).rights.read();
      setToken(secret);
      setComplaint("");
    },
  };
  return (
    <SessionContext.Provider value={{ drover, feed, isSeen, principal, namespace, lacks }}>
      <PlaceContext.Provider value={place}>
        <KeysContext.Provider value={keys}>
          <ComplaintContext.Provider value={setComplaint}>
            <Frame contact={contact} onNamespace={setNamespace}>
              <CurrentPage />
            </Frame>
            {complaint && (
              <div class="notice bad complaint" role="alert">
                <span>{complaint}</span>
                <button onClick={() => setComplaint("")}>Dismiss</button>
              </div>
            )}
          </ComplaintContext.Provider>
        </KeysContext.Provider>
      </PlaceContext.Provider>
    </SessionContext.Provider>
  );
}

function useIsSeen(): boolean {
  const [isSeen, setSeen] = useState(!document.hidden);
  useWork((signal) => {
    document.addEventListener("visibilitychange", () => setSeen(!document.hidden), { signal });
    setSeen(!document.hidden);
  }, []);
  return isSeen;
}
