// What is around every page.
import { DroverError } from "@drover/base";
import type { ComponentChildren, JSX } from "preact";
import { useContext, useEffect, useRef } from "preact/hooks";
import type { Contact } from "../live/feed.js";
import { useQuery } from "../live/query.js";
import { useSession } from "../live/session.js";
import { useStored } from "../live/stored.js";
import { paths } from "../routing/paths.js";
import { PlaceContext } from "../routing/place.js";
import { Search } from "./search.js";

const SECTIONS = [
  "Jobs",
  "Deployments",
  "Allocations",
  "Evaluations",
  "Services",
  "Storage",
  "Variables",
  "Clients",
  "Capacity",
  "Servers",
];
const CONTACTS: Record<Contact, string> = {
  connecting: "Connecting",
  live: "Live",
  polling: "Polling",
  reconnecting: "Reconnecting",
};

/** From the agent's configuration. */
interface Settings {
  readonly Region: string;
  readonly Label: Record<"Text" | "BackgroundColor" | "TextColor", string>;
  readonly Consul: { readonly BaseUIURL: string };
  readonly Vault: { readonly BaseUIURL: string };
}

export function Frame({
  contact,
  onNamespace,
  children,
}: {
  contact: Contact;
  onNamespace: (name: string) => void;
  children: ComponentChildren;
}): JSX.Element {
  const { pathname, searchParams } = useContext(PlaceContext);
  const { principal } = useSession();
  const { value: settings } = useQuery(readSettings, [], { everyMs: 600_000 });
  const region = searchParams.get("region");
  const main = useRef<HTMLElement>(null);
  const firstPath = useRef<string | undefined>(pathname);
  useEffect(() => {
    // So that after a link, the keyboard goes on from the new page's top.
    if (pathname === firstPath.current) return;
    firstPath.current = undefined;
    main.current?.focus({ preventScroll: true });
  }, [pathname]);

  const link = (name: string, href: string, isHere = pathname.startsWith(href)): JSX.Element => (
    <a key={name} href={href} aria-current={isHere ? "page" : undefined}>
      {name}
    </a>
  );
  return (
    <div class="frame">
      <button class="skip" onClick={() => main.current?.focus()}>
        Skip to the page
      </button>
      <header class="top">
        <a class="brand" href="/ui/">
          drover
        </a>
        {settings?.Label.Text && (
          <span
            class="badge plain"
            style={{ backgroundColor: settings.Label.BackgroundColor, color: settings.Label.TextColor }}
          >
            {settings.Label.Text}
          </span>
        )}
        <Search />
        <span class={`contact ${contact}`} role="status">
          {CONTACTS[contact]}
        </span>
        <NamespaceSwitch onChange={onNamespace} />
        <ThemeSwitch />
        {principal.Kind !== "anyone" && (
          <a class="button who" href={paths.signIn}>
            {principal.Kind === "anonymous" ? "Sign in" : principal.Name || "Signed in"}
          </a>
        )}
      </header>
      <nav class="sections" aria-label="Sections">
        {link("Overview", "/ui/", pathname === "/ui/")}
        {SECTIONS.map((name) => link(name, `/ui/${name.toLowerCase()}`))}
        {(["Consul", "Vault"] as const).map(
          (name) =>
            settings?.[name].BaseUIURL && (
              <a key={name} href={settings[name].BaseUIURL} target="_blank" rel="noreferrer">
                {name} ↗
              </a>
            ),
        )}
      </nav>
      <main ref={main} tabIndex={-1} class="stack">
        {contact === "reconnecting" && (
          <p class="notice warn" role="alert">
            The agent does not answer, or has no leader. What you see may be out of date. Trying again…
          </p>
        )}
        {!region || region === settings?.Region
          ? children
          : settings && (
              <p class="notice warn" role="alert">
                That link is for the region {region}, and these pages show {settings.Region}. Open it on an
                agent of {region}.
              </p>
            )}
      </main>
    </div>
  );
}

async function readSettings(): Promise<Settings> {
  const response = await fetch("/ui/settings.json").catch((cause: unknown) => {
    throw new DroverError("unavailable", "The agent does not answer.", { cause });
  });
  return (await response.json()) as Settings;
}

function NamespaceSwitch({ onChange }: { onChange: (name: string) => void }): JSX.Element {
  const { namespace } = useSession();
  const { value = [] } = useQuery((drover, options) => drover.namespaces.list({}, options), []);
  const names = new Set([...value.map(({ Name }) => Name), namespace]);
  names.delete("*");
  return (
    <select
      aria-label="Namespace"
      value={namespace}
      onChange={({ currentTarget }) => onChange(currentTarget.value)}
    >
      <option value="*">All namespaces</option>
      {[...names].map((name) => (
        <option key={name}>{name}</option>
      ))}
    </select>
  );
}

function ThemeSwitch(): JSX.Element {
  const [theme, setTheme] = useStored("theme", "system");
  useEffect(() => void (document.documentElement.dataset["theme"] = theme), [theme]);
  return (
    <select aria-label="Theme" value={theme} onChange={({ currentTarget }) => setTheme(currentTarget.value)}>
      <option value="system">Auto</option>
      <option value="light">Light</option>
      <option value="dark">Dark</option>
    </select>
  );
}
