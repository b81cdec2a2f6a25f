// Writes any value by one directive of `printf`, and as `print` and actions do.
import { Builder } from "../values/builder.js";
import type { Bytes } from "../values/bytes.js";
import { deeper, type Meter, stepsToRead, type Work } from "../values/meter.js";
import { inKeyOrder } from "../values/order.js";
import {
  Channel,
  Complex,
  Integer,
  List,
  Mapping,
  Pointer,
  Struct,
  traitsOf,
  typeOf,
  type Value,
} from "../values/value.js";
import { type Directive, formatInteger, formatReal, formatString, padded, PLAIN } from "./scalars.js";

/** Writing out a float exactly takes arithmetic on hundreds of digits. */
const STEPS_PER_FLOAT = 10;

/** As `%v` writes it. */
export function* display(value: Value, meter: Meter): Work<Bytes> {
  if (typeof value === "string") return value;
  if (typeof value === "bigint") return String(value);
  const printer = new Printer(meter);
  yield* printer.write(value, PLAIN);
  return printer.output.finish();
}

/** With a space between two values when neither is a string. */
export function* print(values: readonly Value[], meter: Meter, spaceAlways = false): Work<Bytes> {
  const printer = new Printer(meter);
  for (const [index, value] of values.entries()) {
    const apart = spaceAlways || (typeof value !== "string" && typeof values[index - 1] !== "string");
    if (index > 0 && apart) printer.output.add(" ");
    yield* printer.write(value, PLAIN);
  }
  return printer.output.finish();
}

export class Printer {
  readonly output = new Builder();
  readonly #meter: Meter;

  constructor(meter: Meter) {
    this.#meter = meter;
  }

  *write(value: Value, directive: Directive, depth = 0): Work<void> {
    if (this.#meter.tick(1 + stepsToRead(value) + stepsToPad(directive))) yield;
    const { verb, asSource } = directive;
    if (verb === "T" && value === null) return this.output.add(padded("<nil>", directive));
    if (verb === "T") return yield* this.write(typeOf(value), { ...directive, verb: "s" });
    const text = asSource || !/^[vsqxX]$/.test(verb) ? undefined : traitsOf(value)?.text;
    if (text) return yield* this.write(text(), directive);
    if (value === null && depth > 0) return this.output.add(asSource ? "interface {}(nil)" : "<nil>");
    if (value instanceof Pointer && value.target) {
      this.output.add("&");
      return yield* this.write(value.target, directive, depth);
    }
    if (value instanceof List || value instanceof Mapping || value instanceof Struct)
      return yield* this.#composite(value, directive, deeper(depth));
    const written = yield* this.#scalar(value, directive);
    if (written !== undefined) return this.output.add(written);
    const plain = value === null ? "" : `=${yield* this.#scalar(value, { ...directive, verb: "v" })}`;
    this.output.add(`%!${verb}(${typeOf(value)}${plain})`);
  }

  *#scalar(value: Exclude<Value, List | Mapping | Struct>, directive: Directive): Work<Bytes | undefined> {
    const { verb, flags, asSource } = directive;
    if (typeof value === "string") return yield* formatString(value, directive, this.#meter);
    if (typeof value === "bigint") return formatInteger(value, directive);
    if (typeof value === "boolean")
      return verb === "t" || verb === "v" ? padded(String(value), directive) : undefined;
    if (value instanceof Integer) {
      const inHex = asSource && value.unsigned;
      return formatInteger(value.value, inHex ? { ...directive, verb: "x", flags: `${flags}#` } : directive);
    }
    this.#meter.spend(STEPS_PER_FLOAT);
    if (typeof value === "number") return formatReal(value, directive);
    if (value instanceof Complex) {
      const real = formatReal(value.real, directive);
      return real && `(${real}${formatReal(value.imaginary, { ...directive, flags: `${flags}+` })}i)`;
    }
    if (verb !== "v") return undefined;
    if (value instanceof Channel) return padded(value.type, directive);
    return padded(value && asSource ? `(${value.type})(nil)` : "<nil>", directive);
  }

  *#composite(value: List | Mapping | Struct, directive: Directive, depth: number): Work<void> {
    const { output } = this;
    const { asSource, withNames } = directive;
    if (asSource && !(value instanceof Struct) && value.isNil) return output.add(`${value.type}(nil)`);
    const brackets = asSource || value instanceof Struct ? "{}" : "[]";
    output.add((asSource ? value.type : value instanceof Mapping ? "map" : "") + brackets.charAt(0));
    let parts: Iterable<readonly [Value, Value]>;
    if (value instanceof Mapping) parts = yield* inKeyOrder(value, this.#meter);
    else parts = value instanceof List ? value.items.entries() : Object.entries(value.fields);
    let separator = "";
    for (const [key, part] of parts) {
      output.add(separator);
      separator = asSource ? ", " : " ";
      if (value instanceof Mapping) {
        yield* this.write(key, directive, depth);
        output.add(":");
      } else if (typeof key === "string" && (asSource || withNames)) output.add(`${key}:`);
      yield* this.write(part, directive, depth);
    }
    output.add(brackets.charAt(1));
  }
}

/** Widths and precisions are counted off character by character. */
function stepsToPad({ width, precision = 0 }: Directive): number {
  return (width + precision) / 16;
}
