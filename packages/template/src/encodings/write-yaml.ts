// Writes YAML laid out as Nomad does: lists are not indented under their key, and `a9` comes before `a10`.
import { formatFloat } from "../format/floats.js";
import { Builder } from "../values/builder.js";
import { type Bytes, characterOf, widthAt } from "../values/bytes.js";
import { deeper, type Meter, stepsToRead, type Work } from "../values/meter.js";
import { compareKeys, inKeyOrder } from "../values/order.js";
import {
  followed,
  integerOf,
  type Key,
  List,
  Mapping,
  Struct,
  traitsOf,
  type Value,
} from "../values/value.js";
import { unwritable } from "./parts.js";
import { yamlString } from "./yaml-strings.js";

const LONGEST_SIMPLE_KEY = 128;
const STEPS_PER_NODE = 5;

export function* writeYaml(value: Value, meter: Meter): Work<Bytes> {
  const writer = new YamlWriter(meter);
  yield* writer.node(value, "", 0, 0);
  return writer.output.finish();
}

function collectionOf(value: Value): List | Mapping | Struct | undefined {
  const own = followed(value);
  return (own instanceof List || own instanceof Mapping || own instanceof Struct) && !own.traits?.stamp
    ? own
    : undefined;
}

function isEmpty(collection: List | Mapping | Struct): boolean {
  if (collection instanceof Struct) return Object.keys(collection.fields).length === 0;
  return (collection instanceof List ? collection.items.length : collection.entries.size) === 0;
}

class YamlWriter {
  readonly output = new Builder();
  readonly #meter: Meter;

  constructor(meter: Meter) {
    this.#meter = meter;
  }

  /** Goes on from `column` of the line at hand, and ends its last line. The lines after the first start at `margin`. */
  *node(value: Value, margin: string, column: number, depth: number): Work<void> {
    const collection = collectionOf(value);
    if (!collection) return this.output.add(`${yield* this.#scalar(value, margin || "  ", column)}\n`);
    if (this.#meter.tick()) yield;
    if (isEmpty(collection)) return this.output.add(collection instanceof List ? "[]\n" : "{}\n");
    let before = "";
    for (const [key, part] of yield* this.#partsOf(collection)) {
      this.output.add(before);
      before = margin;
      if (collection instanceof List) yield* this.#marked("-", part, margin, deeper(depth));
      else yield* this.#entry(key, part, margin, deeper(depth));
    }
  }

  *#partsOf(collection: List | Mapping | Struct): Work<Iterable<readonly [Key, Value]>> {
    if (collection instanceof List) return collection.items.entries();
    if (collection instanceof Mapping) return yield* inKeyOrder(collection, this.#meter, compareNaturally);
    return Object.entries(collection.fields).map(([name, field]) => [name.toLowerCase(), field]);
  }

  *#marked(mark: string, value: Value, margin: string, depth: number): Work<void> {
    this.output.add(`${mark} `);
    yield* this.node(value, `${margin}  `, margin.length + 2, depth);
  }

  *#entry(key: Key, value: Value, margin: string, depth: number): Work<void> {
    if (typeof key === "string" && (key.length > LONGEST_SIMPLE_KEY || /[\r\n]/.test(key))) {
      yield* this.#marked("?", key, margin, depth);
      this.output.add(margin);
      return yield* this.#marked(":", value, margin, depth);
    }
    const label = `${yield* this.#scalar(key, margin, -Infinity)}:`;
    const collection = collectionOf(value);
    const isBelow = collection && !isEmpty(collection);
    const inner = isBelow && collection instanceof List ? margin : `${margin}  `;
    this.output.add(isBelow ? `${label}\n${inner}` : `${label} `);
    yield* this.node(value, inner, margin.length + label.replace(/[\x80-\xbf]/g, "").length + 1, depth);
  }

  *#scalar(value: Value, margin: string, column: number): Work<Bytes> {
    if (this.#meter.tick(STEPS_PER_NODE + 4 * stepsToRead(value))) yield;
    if (typeof value === "string") return yield* yamlString(value, { margin, column }, this.#meter);
    if (typeof value === "number")
      return formatFloat(value)
        .replace(/\+?Inf/, ".inf")
        .replace("NaN", ".nan");
    if (typeof value === "boolean") return String(value);
    const text = followed(value) === null ? "null" : (traitsOf(value)?.stamp?.() ?? integerOf(value));
    if (text === undefined) throw unwritable(value, "YAML");
    return String(text);
  }
}

/** Numbers go by value, and before strings. In those, digits go by value too, and letters come last. */
function compareNaturally(a: Key, b: Key): number {
  if (typeof a !== "string" || typeof b !== "string") {
    const rank = (key: Key): number =>
      typeof key === "string" ? Infinity : key === null ? -Infinity : Number(key);
    return rank(a) - rank(b) || compareKeys(a, b);
  }
  let at = 0;
  while (at < a.length && a[at] === b[at]) at++;
  if (at === a.length || at === b.length) return a.length - b.length;
  while (at > 0 && a.charCodeAt(at) >> 6 === 2) at--;
  const [first, second] = [isLetterAt(a, at), isLetterAt(b, at)];
  if (first || second) return Number(first) - Number(second) || compareKeys(a, b);
  // Zeros count for nothing only at the start of a number.
  const lead = /[1-9]\d*$/.test(a.slice(Math.max(0, at - 20), at)) ? "1" : "0";
  const [ours, theirs] = [digitsAt(a, at), digitsAt(b, at)];
  return Number(lead + ours) - Number(lead + theirs) || ours.length - theirs.length || compareKeys(a, b);
}

function isLetterAt(text: Bytes, at: number): boolean {
  return /\p{L}/u.test(characterOf(text.slice(at, at + widthAt(text, at))));
}

function digitsAt(text: Bytes, at: number): string {
  return /^\d*/.exec(text.slice(at, at + 20))?.[0] ?? "";
}
