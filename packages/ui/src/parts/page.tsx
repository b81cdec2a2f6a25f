import type { ComponentChildren, JSX } from "preact";
import { useContext, useEffect } from "preact/hooks";
import { withQuery } from "../routing/paths.js";
import { PlaceContext, useParam } from "../routing/place.js";

export type Crumb = readonly [text: string, href: string];

interface PageProps {
  readonly title: string;
  readonly within?: readonly Crumb[];
  readonly status?: ComponentChildren;
  readonly actions?: ComponentChildren;
  readonly children?: ComponentChildren;
}

export function Page({ title, within = [], status, actions, children }: PageProps): JSX.Element {
  useEffect(() => void (document.title = `${title} - drover`), [title]);
  return (
    <>
      {within.length > 0 && (
        <nav class="crumbs" aria-label="Within">
          {within.map(([text, href]) => (
            <a key={href} href={href}>
              {text}
            </a>
          ))}
        </nav>
      )}
      <header class="heading">
        <h1>{title}</h1>
        {status}
        <div class="actions">{actions}</div>
      </header>
      {children}
    </>
  );
}

export function Section({
  title,
  actions,
  children,
}: {
  title: ComponentChildren;
  actions?: ComponentChildren;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <section class="card">
      <header>
        <h2>{title}</h2>
        <div class="actions">{actions}</div>
      </header>
      {children}
    </section>
  );
}

/** Only the chosen tab is drawn. One that is false is left out. */
export function Tabs({ tabs }: { tabs: Record<string, JSX.Element | false> }): JSX.Element {
  const { pathname } = useContext(PlaceContext);
  const [wanted] = useParam("tab");
  const names = Object.keys(tabs).filter((name) => tabs[name]);
  const chosen = names.find((name) => name.toLowerCase() === wanted) ?? names[0] ?? "";
  return (
    <>
      <nav class="tabs" aria-label="Views">
        {names.map((name, i) => (
          <a
            key={name}
            href={withQuery(pathname, { tab: i > 0 ? name.toLowerCase() : "" })}
            aria-current={name === chosen ? "page" : undefined}
          >
            {name}
          </a>
        ))}
      </nav>
      <div key={chosen} class="stack">
        {tabs[chosen]}
      </div>
    </>
  );
}

/** Those with no value are left out. */
export function Facts({ facts }: { facts: Record<string, ComponentChildren> }): JSX.Element {
  const shown = Object.entries(facts).filter(([, value]) => value || value === 0);
  return (
    <dl class="facts">
      {shown.map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}
