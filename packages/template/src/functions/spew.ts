// The `spew_` functions, which show values with their types, for debugging.
import { anything, type Functions, string, variadic } from "../execution/define.js";
import { display } from "../format/print.js";
import { printf } from "../format/printf.js";
import { quoted } from "../format/quoting.js";
import { PLAIN } from "../format/scalars.js";
import { Builder } from "../values/builder.js";
import { deeper, type Meter, type Work } from "../values/meter.js";
import { inKeyOrder } from "../values/order.js";
import {
  ANY,
  followed,
  isNil,
  lengthOf,
  List,
  Mapping,
  Pointer,
  Struct,
  traitsOf,
  typeOf,
  type Value,
} from "../values/value.js";

export const spewFunctions: Functions = {
  spew_sdump: variadic([], anything, function* (values, { meter }) {
    const output = new Builder();
    for (const value of values) {
      yield* dump(value, output, meter, 0);
      output.add("\n");
    }
    return output.finish();
  }),
  spew_sprintf: variadic([string], anything, (format, values, { meter }) =>
    printf(format, values, meter, function* (value, directive) {
      if (directive.verb !== "v") return [value, directive];
      const output = new Builder();
      yield* inline(value, directive.asSource, output, meter, 0);
      return [output.finish(), PLAIN];
    }),
  ),
  // Nomad's write to the agent's own output, where a job could forge log lines and leak secrets.
  spew_dump: variadic([], anything, () => ""),
  spew_printf: variadic([string], anything, () => ""),
};

const typeShown = (value: Value): string => `(${value === null ? ANY : typeOf(value)})`;

/** A list's have no keys. There are none for a value that is written as a whole. */
function* partsOf(value: Value, meter: Meter): Work<(readonly [Value | undefined, Value])[] | undefined> {
  if (meter.tick()) yield;
  if (traitsOf(value)?.text || isNil(value)) return undefined;
  if (value instanceof List) return value.items.map((item) => [undefined, item]);
  if (value instanceof Mapping) return yield* inKeyOrder(value, meter);
  return value instanceof Struct ? Object.entries(value.fields) : undefined;
}

function* dump(given: Value, output: Builder, meter: Meter, depth: number): Work<void> {
  const value = followed(given);
  const length = lengthOf(value);
  output.add(typeShown(given) + (given instanceof Pointer ? "(" : " "));
  if (length) output.add(value instanceof List ? `(len=${length} cap=${length}) ` : `(len=${length}) `);
  const parts = yield* partsOf(value, meter);
  if (typeof value === "string") output.add(yield* quoted(value, meter));
  else if (!parts) output.add(isNil(value) ? "<nil>" : yield* display(value, meter));
  else {
    output.add("{");
    for (const [index, [key, part]] of parts.entries()) {
      output.add(`${index > 0 ? "," : ""}\n${" ".repeat(depth + 1)}`);
      if (value instanceof Struct) output.add(key as string);
      else if (key !== undefined) yield* dump(key, output, meter, depth);
      if (key !== undefined) output.add(": ");
      yield* dump(part, output, meter, deeper(depth));
    }
    output.add(`\n${" ".repeat(depth)}}`);
  }
  if (given instanceof Pointer) output.add(")");
}

/** `typed` puts the type before a value, and before those inside whose type does not follow from it. */
function* inline(
  given: Value,
  typed: boolean,
  output: Builder,
  meter: Meter,
  depth: number,
  known = false,
): Work<void> {
  const value = followed(given);
  if (typed && !known) output.add(typeShown(given));
  else if (given instanceof Pointer && value) output.add("<*>");
  const parts = yield* partsOf(value, meter);
  if (!parts) return output.add(isNil(value) ? "<nil>" : yield* display(value, meter));
  const isStruct = value instanceof Struct;
  output.add(isStruct ? "{" : value instanceof Mapping ? "map[" : "[");
  for (const [index, [key, part]] of parts.entries()) {
    if (index > 0) output.add(" ");
    if (key !== undefined && (typed || !isStruct)) output.add(`${yield* display(key, meter)}:`);
    yield* inline(part, typed, output, meter, deeper(depth), !isStruct && !typeOf(value).endsWith(ANY));
  }
  output.add(isStruct ? "}" : "]");
}
