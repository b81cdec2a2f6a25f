// Where each part of a record was written, so that a problem found in the record can point into the file.
import type { Expression, Span } from "@drover/hcl";
import type { Block, FieldEntry, Path } from "@drover/model";

type Step = Path[number];

export interface Place {
  readonly span: Span;
  part(step: Step): Place | undefined;
}

export interface Placed<T = unknown> {
  readonly value: T;
  readonly place: Place;
}

export function placedRecord(
  span: Span,
  fields: ReadonlyMap<string, Placed>,
): Placed<Record<string, unknown>> {
  return {
    value: Object.fromEntries(Array.from(fields, ([key, { value }]) => [key, value])),
    place: { span, part: (key) => fields.get(String(key))?.place },
  };
}

export function placedList(span: Span, items: readonly Placed[]): Placed<unknown[]> {
  return {
    value: items.map(({ value }) => value),
    place: { span, part: (index) => items[Number(index)]?.place },
  };
}

/** The places within a value that was written out. Keys match in any case, as they do in a JSON job. */
export function placeOf(expression: Expression, span = expression.span): Place {
  return {
    span,
    part(step) {
      if (expression.kind === "tuple") {
        const item = expression.items[Number(step)];
        return item && placeOf(item);
      }
      if (expression.kind !== "object") return undefined;
      const wanted = String(step).toLowerCase();
      const entry = expression.entries.findLast(
        ({ key }) => key.kind === "literal" && String(key.value).toLowerCase() === wanted,
      );
      return entry && placeOf(entry.value, entry.key.span);
    },
  };
}

/** Undefined if nothing was written at exactly this path. */
export function placeAt(root: Place, path: Path): Place | undefined {
  return path.reduce<Place | undefined>((place, step) => place?.part(step), root);
}

/** Where the value at a path was written, or inherited from; failing that, the nearest block around it. */
export function nearestSpan(schema: Block, root: Place, path: Path): Span {
  const enclosing = new Map([[schema.name, root]]);
  let block: Block | undefined = schema;
  let [nearest, candidates] = [root, [root]];
  for (const step of path) {
    const entry: FieldEntry | undefined = block?.entries.find(({ key }) => key === step);
    const lender = entry?.inheritsFrom;
    const inherited = lender && enclosing.get(lender.block)?.part(lender.field);
    candidates = [...candidates.map((place) => place.part(step)), inherited].filter((place) => !!place);
    if (!candidates[0]) break;
    nearest = candidates[0];
    if (typeof step === "string") block = entry && "block" in entry.shape ? entry.shape.block : undefined;
    if (block) enclosing.set(block.name, nearest);
  }
  return nearest.span;
}
