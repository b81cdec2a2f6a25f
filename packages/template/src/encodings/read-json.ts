// Reads JSON as Go does, with every number a float. `JSON.parse` cannot pause, and quotes the text in its errors.
import { Fault } from "../errors.js";
import { type Bytes, toBytes } from "../values/bytes.js";
import { checkCount, deeper, type Meter, type Work } from "../values/meter.js";
import { decoded, withoutPrefix } from "../values/strings.js";
import { List, Mapping, type Value } from "../values/value.js";

const BYTE_ORDER_MARK = toBytes("\uFEFF");
const SPACE = /[ \t\r\n]*/y;
const WORD = /true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const UNESCAPED = /[^"\\]*/y;

export function* readJson(text: Bytes, meter: Meter): Work<Value> {
  const reader = new JsonReader(withoutPrefix(BYTE_ORDER_MARK, text), meter);
  const value = yield* reader.value(0);
  reader.expect("");
  return value;
}

class JsonReader {
  readonly #text: Bytes;
  readonly #meter: Meter;
  #at = 0;

  constructor(text: Bytes, meter: Meter) {
    this.#text = text;
    this.#meter = meter;
  }

  *value(depth: number): Work<Value> {
    if (this.#meter.tick(2)) yield;
    if (this.#accept("[")) return yield* this.#list(deeper(depth));
    if (this.#accept("{")) return yield* this.#map(deeper(depth));
    if (this.#accept('"')) return yield* this.#string();
    const value = JSON.parse(this.#take(WORD) || this.#fail()) as boolean | number | null;
    return value === Infinity || value === -Infinity ? this.#fail() : this.#meter.made(value);
  }

  /** The empty string is the end of the text. */
  expect(mark: string): void {
    if (!this.#accept(mark)) this.#fail();
  }

  *#list(depth: number): Work<List> {
    const items: Value[] = [];
    while (!this.#accept("]")) {
      if (items.length > 0) this.expect(",");
      checkCount(items.push(yield* this.value(depth)));
    }
    return this.#meter.made(new List(items));
  }

  *#map(depth: number): Work<Mapping> {
    const map = this.#meter.made(new Mapping());
    while (!this.#accept("}")) {
      if (map.entries.size > 0) this.expect(",");
      this.expect('"');
      const key = yield* this.#string();
      this.expect(":");
      this.#meter.put(map, key, yield* this.value(depth));
    }
    return map;
  }

  /** Starts after the opening quote. */
  *#string(): Work<Bytes> {
    const start = this.#at - 1;
    for (this.#take(UNESCAPED); this.#text[this.#at] === "\\"; this.#take(UNESCAPED)) {
      this.#at += 2;
      if (this.#meter.tick()) yield;
    }
    const literal = yield* decoded(this.#text.slice(start, ++this.#at), this.#meter);
    let text: string;
    try {
      text = JSON.parse(literal) as string;
    } catch {
      this.#at = start;
      return this.#fail();
    }
    return this.#meter.made(toBytes(text));
  }

  #accept(mark: string): boolean {
    this.#take(SPACE);
    if (this.#text.charAt(this.#at) !== mark) return false;
    this.#at++;
    return true;
  }

  #take(pattern: RegExp): Bytes {
    pattern.lastIndex = this.#at;
    const found = pattern.exec(this.#text)?.[0] ?? "";
    this.#at += found.length;
    return found;
  }

  #fail(): never {
    throw new Fault(`the text is not valid JSON at byte ${this.#at}`);
  }
}
