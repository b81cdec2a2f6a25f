// What is shown in place of an answer.
import { explain, hasCode } from "@drover/base";
import type { ComponentChildren, JSX } from "preact";
import type { Query } from "../live/query.js";
import { paths } from "../routing/paths.js";

export function Loaded<T>({
  query,
  children,
}: {
  query: Query<T>;
  children: (value: T) => ComponentChildren;
}): JSX.Element {
  const { value, error, lack } = query;
  if (value !== undefined) return <>{children(value)}</>;
  if (lack)
    return (
      <Empty>
        {lack} <a href={paths.signIn}>Sign in</a> with a token that has it.
      </Empty>
    );
  if (hasCode(error, "not-found"))
    return <Empty>It is not here ({error.message}). It may have been removed.</Empty>;
  if (error) return <Problem error={error} />;
  return (
    <p class="loading" role="status">
      Loading…
    </p>
  );
}

export function Empty({ children }: { children: ComponentChildren }): JSX.Element {
  return <p class="empty">{children}</p>;
}

export function Problem({ error }: { error: unknown }): JSX.Element {
  return (
    <p class="notice bad" role="alert">
      {explain(error)}
    </p>
  );
}
