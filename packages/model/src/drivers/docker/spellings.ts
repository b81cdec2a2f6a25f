// A driver's configuration reaches us in many spellings. HCL gives each block as a list, JSON and attributes give bare
// maps, and a map written as blocks is a list of maps. Its schema says which was meant.
import { isDictionary, mapValues } from "@drover/base";
import { type Block, type Infer, type Parsed, parser, type Shape } from "../../schema/index.js";

export const hasReference = (value: unknown): boolean => typeof value === "string" && value.includes("${");

/** With `awaitsNode`, a `${...}` that stands for a number, a truth, a duration or a choice counts as unset. */
export function lenientParser<B extends Block>(
  root: B,
  { awaitsNode = false } = {},
): (json: unknown) => Parsed<Infer<B>> {
  const respellBlock = (block: Block, json: unknown): unknown => {
    if (!isDictionary(json)) return json ?? {};
    return mapValues(json, (value, written) => {
      const entry = block.entries.find(({ key }) => key === written.toLowerCase());
      return entry && value !== null && value !== undefined ? respell(entry.shape, value) : value;
    });
  };
  const respell = (shape: Shape, value: unknown): unknown => {
    const items: unknown[] = Array.isArray(value) ? value : [value];
    switch (shape.kind) {
      case "one":
        return items.length > 1 ? value : respellBlock(shape.block, items[0]);
      case "many":
        return items.map((item) => respellBlock(shape.block, item));
      case "stringMap":
        return items.every((item) => item === null || isDictionary(item))
          ? Object.fromEntries(items.flatMap((item) => Object.entries(item ?? {})))
          : value;
      case "string":
        return awaitsNode && shape.choices && hasReference(value) ? null : value;
      case "bool":
      case "int":
      case "duration":
        return awaitsNode && hasReference(value) ? null : value;
      default:
        return value;
    }
  };
  const parse = parser(root);
  return (json) => parse(respellBlock(root, json));
}
