// Writes TOML laid out as Nomad does: in each table the plain values first, and nested tables indented.
import { formatFloat } from "../format/floats.js";
import { Time } from "../time/values.js";
import { Builder, replaceEach } from "../values/builder.js";
import type { Bytes } from "../values/bytes.js";
import { deeper, type Meter, stepsToRead, type Work } from "../values/meter.js";
import { followed, Integer, isNil, List, Mapping, Struct, traitsOf, type Value } from "../values/value.js";
import { namedPartsOf, unwritable } from "./parts.js";

export function* writeToml(value: Value, meter: Meter): Work<Bytes> {
  const writer = new TomlWriter(meter);
  const table = tableOf(value);
  if (tablesOf(value)) throw unwritable(value, "the top of a TOML file");
  yield* table ? writer.table(table, []) : writer.inline(value, 0);
  return writer.output.finish();
}

function tableOf(value: Value): Mapping | Struct | undefined {
  const own = followed(value);
  return (own instanceof Mapping || own instanceof Struct) && !own.traits?.stamp ? own : undefined;
}

/** The items of a list that has tables and nothing else. */
function tablesOf(value: Value): (Mapping | Struct)[] | undefined {
  if (!(value instanceof List) || value.items.length === 0 || !value.items.every(tableOf)) return undefined;
  return value.items.flatMap((item) => tableOf(item) ?? []);
}

class TomlWriter {
  readonly output = new Builder();
  readonly #meter: Meter;

  constructor(meter: Meter) {
    this.#meter = meter;
  }

  *table(table: Mapping | Struct, path: readonly Bytes[]): Work<void> {
    const [depth, margin] = [deeper(path.length), "  ".repeat(path.length)];
    for (const [key, value] of yield* this.#partsOf(table)) {
      const [one, many] = [tableOf(value), tablesOf(value)];
      const name = [...path, key];
      if (one || many) {
        for (const inner of many ?? (one ? [one] : [])) {
          const gap = many || path.length === 0 ? "\n" : "";
          this.output.add(`${gap}${margin}${many ? `[[${name.join(".")}]]` : `[${name.join(".")}]`}\n`);
          yield* this.table(inner, name);
        }
      } else {
        this.output.add(`${margin}${key} = `);
        yield* this.inline(value, depth);
        this.output.add("\n");
      }
    }
  }

  *inline(value: Value, depth: number): Work<void> {
    if (this.#meter.tick()) yield;
    if (typeof value === "string") return this.output.add(yield* this.#quoted(value));
    const table = tableOf(value);
    const parts = table
      ? yield* this.#partsOf(table)
      : value instanceof List
        ? value.items.entries()
        : undefined;
    if (!parts) return this.output.add(scalar(value));
    let separator = "";
    this.output.add(table ? "{" : "[");
    for (const [key, part] of parts) {
      this.output.add(table ? `${separator}${key} = ` : separator);
      separator = ", ";
      yield* this.inline(part, deeper(depth));
    }
    this.output.add(table ? "}" : "]");
  }

  /** With their keys as they are written, tables last, and without those that are nil. */
  *#partsOf(table: Mapping | Struct): Work<[Bytes, Value][]> {
    const [plain, tables]: [[Bytes, Value][], [Bytes, Value][]] = [[], []];
    if (this.#meter.tick()) yield;
    for (const [key, value] of yield* namedPartsOf(table, "TOML", this.#meter)) {
      if (this.#meter.tick(1 + stepsToRead(key) + 4 * stepsToRead(value))) yield;
      const written = /^[\w-]+$/.test(key) ? key : yield* this.#quoted(key);
      if (!isNil(value)) (tableOf(value) || tablesOf(value) ? tables : plain).push([written, value]);
    }
    return plain.concat(tables);
  }

  *#quoted(text: Bytes): Work<Bytes> {
    const escaped = (byte: Bytes): Bytes => (byte === "\x7f" ? "\\u007f" : JSON.stringify(byte).slice(1, -1));
    return `"${yield* replaceEach(text, /["\\]|[^ -~\x80-\xff]/g, this.#meter, escaped)}"`;
  }
}

function scalar(value: Value): Bytes {
  if (value instanceof Integer) return String(value.value);
  if (typeof value === "bigint" || typeof value === "boolean") return String(value);
  if (typeof value === "number") {
    const text = formatFloat(value, "f");
    return Number.isFinite(value) ? text.replace(/^[^.]*$/, "$&.0") : text.toLowerCase().replace("+", "");
  }
  const stamp = traitsOf(value)?.stamp;
  if (!stamp) throw unwritable(value, "TOML");
  return value instanceof Time ? stamp() : `"${stamp()}"`;
}
