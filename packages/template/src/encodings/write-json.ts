// Writes JSON as Go does: keys in order, and by default nothing that could end an HTML tag.
import { isNegative } from "../format/floats.js";
import { Builder, replaceEach } from "../values/builder.js";
import { type Bytes, codeOf, hex, WIDE_RUNE } from "../values/bytes.js";
import { deeper, type Meter, type Work } from "../values/meter.js";
import { followed, Integer, isNil, List, Mapping, Struct, traitsOf, type Value } from "../values/value.js";
import { namedPartsOf, unwritable } from "./parts.js";

export interface JsonStyle {
  readonly pretty?: boolean;
  /** Leaves `<`, `>` and `&` as they are. */
  readonly raw?: boolean;
}

const SPECIAL = new RegExp(`${WIDE_RUNE}|["\\\\<>&]|[^ -\\x7f]`, "g");

export function* writeJson(value: Value, style: JsonStyle, meter: Meter): Work<Bytes> {
  const output = new Builder();
  const breakAt = (depth: number): string => (style.pretty ? `\n${"  ".repeat(depth)}` : "");

  function* write(given: Value, depth: number): Work<void> {
    if (meter.tick()) yield;
    const own = followed(traitsOf(given)?.json?.() ?? given);
    if (isNil(own)) return output.add("null");
    if (typeof own === "string")
      return output.add(`"${yield* replaceEach(own, SPECIAL, meter, (rune) => escaped(rune, style))}"`);
    if (!(own instanceof List || own instanceof Mapping || own instanceof Struct))
      return output.add(scalar(own));
    const [open, close] = own instanceof List ? ["[", "]"] : ["{", "}"];
    const parts = own instanceof List ? own.items.entries() : yield* namedPartsOf(own, "JSON", meter);
    let before = open;
    for (const [key, part] of parts) {
      output.add(before + breakAt(depth + 1));
      before = ",";
      if (typeof key === "string") {
        yield* write(key, depth);
        output.add(style.pretty ? ": " : ":");
      }
      yield* write(part, deeper(depth));
    }
    output.add((before === open ? open : breakAt(depth)) + close);
  }

  yield* write(value, 0);
  return output.finish();
}

function scalar(value: Value): Bytes {
  if (value instanceof Integer) return String(value.value);
  if (typeof value === "bigint" || typeof value === "boolean") return String(value);
  if (typeof value !== "number" || !Number.isFinite(value)) throw unwritable(value, "JSON");
  return (isNegative(value) ? "-" : "") + String(Math.abs(value));
}

function escaped(rune: Bytes, { raw }: JsonStyle): Bytes {
  const code = codeOf(rune);
  if (rune.length > 1 ? code !== 0x2028 && code !== 0x2029 : raw && "<>&".includes(rune)) return rune;
  return rune < " " || rune === '"' || rune === "\\"
    ? JSON.stringify(rune).slice(1, -1)
    : `\\u${hex(code, 4)}`;
}
