// Lays one written record over another, as a task's settings lie over its group's, or a file over an earlier one.
import type { Dictionary } from "@drover/base";
import type { Block, FieldEntry, Written } from "./block.js";

type Row = Dictionary<unknown>;

/** Blocks, maps and blocks of the same label merge. Anything else that is set replaces. */
export function overlay<B extends Block>(block: B, under: Written<B>, over: Written<B>): Written<B> {
  const result: Record<string, unknown> = { ...under };
  for (const entry of block.entries) {
    const [below, above] = [result[entry.key], (over as Row)[entry.key]];
    if (above === null || above === undefined) continue;
    result[entry.key] = below ? overlayField(entry, below, above) : above;
  }
  return result;
}

function overlayField({ shape, accumulates }: FieldEntry, below: unknown, above: unknown): unknown {
  switch (shape.kind) {
    case "one":
      return overlay(shape.block, below as Row, above as Row);
    case "many":
      return overlayByLabel(shape.block, below as Row[], above as Row[]);
    case "stringMap":
    case "freeForm":
      return { ...(below as Row), ...(above as Row) };
    default:
      return accumulates ? (below as unknown[]).concat(above) : above;
  }
}

function overlayByLabel(block: Block, below: readonly Row[], above: readonly Row[]): readonly Row[] {
  const { labelKey } = block;
  if (labelKey === undefined) return above;
  const items = new Map(below.map((item) => [item[labelKey], item]));
  for (const item of above) items.set(item[labelKey], overlay(block, items.get(item[labelKey]) ?? {}, item));
  return [...items.values()];
}
