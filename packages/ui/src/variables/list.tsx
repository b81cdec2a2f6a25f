import type { JSX } from "preact";
import { useQuery } from "../live/query.js";
import { useSession } from "../live/session.js";
import { Button } from "../parts/actions.js";
import { Filters } from "../parts/filters.js";
import { includesText } from "../parts/format.js";
import { Badge, Time } from "../parts/marks.js";
import { Page } from "../parts/page.js";
import { Loaded } from "../parts/states.js";
import { Table } from "../parts/table.js";
import { paths } from "../routing/paths.js";
import { navigate, useParam } from "../routing/place.js";

/** Variables have no events. */
export const POLLED = { everyMs: 5000 };

export function VariablesPage({ prefix }: { prefix: string }): JSX.Element {
  const { namespace, lacks } = useSession();
  const [text] = useParam("q");
  const query = useQuery(
    (drover, options) => drover.variables.list({ namespace, prefix }, options),
    [namespace, prefix],
    POLLED,
  );
  return (
    <Page
      title={prefix || "Variables"}
      within={prefix ? [["Variables", "/ui/variables"]] : []}
      actions={
        <Button
          label="New Variable"
          kind="primary"
          lack={lacks("variables.put")}
          onClick={() => navigate("/ui/variables/new")}
        />
      }
    >
      <section class="card">
        <Filters hint="Filter by path" />
        <Loaded query={query}>
          {(variables) => (
            <Table
              rows={variables.filter(({ Path }) => includesText(text, Path))}
              keyOf={({ Namespace, Path }) => `${Namespace}/${Path}`}
              empty={
                variables.length > 0 ? "No variable matches." : "There are no variables that you can list."
              }
              columns={[
                {
                  title: "Path",
                  order: ({ Path }) => Path,
                  cell: ({ Path, Namespace, Lock }) => (
                    <>
                      <a href={paths.variable(Path, Namespace)}>{Path}</a>{" "}
                      {Lock && <Badge status="locked" tone="warn" />}
                    </>
                  ),
                },
                {
                  title: "Namespace",
                  order: ({ Namespace }) => Namespace,
                  cell: ({ Namespace }) => Namespace,
                },
                {
                  title: "Changed",
                  isMinor: true,
                  order: ({ ModifyTime }) => 0 - ModifyTime,
                  cell: ({ ModifyTime }) => <Time at={ModifyTime} />,
                },
              ]}
            />
          )}
        </Loaded>
      </section>
    </Page>
  );
}
