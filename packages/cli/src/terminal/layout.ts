// Tables and lists of properties, laid out as Nomad's are so that scripts can cut them up the same way.
import { bold, printable, type Text } from "./text.js";

export type Cell = string | number | boolean;

/** A column that is `false` is left out, so a list of them can say `verbose && [...]`. */
export type Column<T> = readonly [heading: string, cell: (item: T) => Cell] | false;
export type Property = readonly [name: string, value: Cell] | false;

export function table(rows: readonly (readonly Cell[])[], { gap = "  ", empty = "<none>" } = {}): string[] {
  const cells = rows.map((row) =>
    row.map((cell) => printable(String(cell)).replaceAll("\t", "\\t") || empty),
  );
  const widths: number[] = [];
  for (const row of cells) row.forEach((cell, i) => (widths[i] = Math.max(widths[i] ?? 0, cell.length)));
  return cells.map((row) =>
    row.map((cell, i) => (i === row.length - 1 ? cell : cell.padEnd(widths[i] ?? 0))).join(gap),
  );
}

export function tableOf<T>(items: readonly T[], columns: readonly Column<T>[]): string[] {
  const shown = columns.filter((column) => column !== false);
  return table([
    shown.map(([heading]) => heading),
    ...items.map((item) => shown.map(([, cell]) => cell(item))),
  ]);
}

export function properties(pairs: readonly Property[]): string[] {
  return table(
    pairs.filter((pair) => pair !== false),
    { gap: " = " },
  );
}

/** Follows what came before, after a blank line. Nothing, if there are no lines. */
export function section(title: string, lines: readonly Text[]): Text[] {
  return lines.length === 0 ? [] : ["", bold(title), ...lines];
}
