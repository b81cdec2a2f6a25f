import { compareText, type Dictionary } from "@drover/base";
import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { Empty } from "./states.js";

/** No list draws more at once, however long it is. */
export const PAGE_ROWS = 50;

export interface Column<R> {
  readonly title: string;
  readonly cell: (row: R) => ComponentChildren;
  /** With it, the title sorts. */
  readonly order?: (row: R) => string | number;
  /** A narrow screen does without it. */
  readonly isMinor?: boolean;
}

interface TableProps<R> {
  readonly rows: readonly R[];
  readonly columns: readonly (Column<R> | false)[];
  readonly keyOf: (row: R, position: number) => string | number;
  /** What is said when there are no rows. */
  readonly empty: ComponentChildren;
}

export function Table<R>({ rows, columns, keyOf, empty }: TableProps<R>): JSX.Element {
  const [sorting, setSorting] = useState({ title: "", direction: 1 });
  const [wantedPage, setPage] = useState(0);
  if (rows.length === 0) return <Empty>{empty}</Empty>;

  const shown = columns.filter((column) => column !== false);
  const order = shown.find(({ title }) => title === sorting.title)?.order;
  const sorted = order ? rows.toSorted((a, b) => sorting.direction * compare(order(a), order(b))) : rows;
  const page = Math.min(wantedPage, Math.ceil(rows.length / PAGE_ROWS) - 1);
  const [from, to] = [page * PAGE_ROWS, Math.min(rows.length, (page + 1) * PAGE_ROWS)];
  const sortBy = (title: string): void =>
    setSorting({ title, direction: title === sorting.title ? -sorting.direction : 1 });
  const classOf = ({ isMinor }: Column<R>): string | undefined => (isMinor ? "minor" : undefined);
  return (
    <>
      <div class="scrolls">
        <table>
          <thead>
            <tr>
              {shown.map((column) => (
                <th
                  key={column.title}
                  class={classOf(column)}
                  aria-sort={
                    column.order && column.title === sorting.title
                      ? sorting.direction > 0
                        ? "ascending"
                        : "descending"
                      : undefined
                  }
                >
                  {column.order ? (
                    <button onClick={() => sortBy(column.title)}>{column.title}</button>
                  ) : (
                    column.title
                  )}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {sorted.slice(from, to).map((row, i) => (
              <tr key={keyOf(row, from + i)}>
                {shown.map((column) => (
                  <td key={column.title} class={classOf(column)}>
                    {column.cell(row)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <Pager
        text={`${from + 1}–${to} of ${rows.length.toLocaleString("en")}`}
        back={page > 0 && (() => setPage(page - 1))}
        on={to < rows.length && (() => setPage(page + 1))}
      />
    </>
  );
}

type Turn = (() => void) | false;

export function Pager({ text, back, on }: { text: string; back: Turn; on: Turn }): JSX.Element | null {
  if (!back && !on) return null;
  return (
    <footer class="pager">
      <span>{text}</span>
      <button aria-disabled={!back} onClick={back || undefined}>
        Previous
      </button>
      <button aria-disabled={!on} onClick={on || undefined}>
        Next
      </button>
    </footer>
  );
}

export function Pairs({ pairs, empty }: { pairs: Dictionary<string>; empty: string }): JSX.Element {
  return (
    <Table
      rows={Object.entries(pairs).sort(([a], [b]) => compareText(a, b))}
      keyOf={([key]) => key}
      empty={empty}
      columns={[
        { title: "Key", cell: ([key]) => <code class="key">{key}</code> },
        { title: "Value", cell: ([, value]) => <span class="text">{value}</span> },
      ]}
    />
  );
}

const collator = new Intl.Collator("en", { numeric: true });

export function compare(a: string | number, b: string | number): number {
  return typeof a === "number" && typeof b === "number" ? a - b : collator.compare(String(a), String(b));
}
