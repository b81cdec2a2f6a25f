// Turns the plain records of answers into a template's values.
import type { Dictionary } from "@drover/base";
import { fixed, type Functions, string } from "../execution/define.js";
import { type Bytes, toBytes } from "../values/bytes.js";
import { checkCount, deeper, type Meter, stepsToSearch, type Work } from "../values/meter.js";
import {
  List,
  Mapping,
  Pointer,
  STRING_MAP,
  strings,
  Struct,
  type Traits,
  type Value,
} from "../values/value.js";
import type { Json } from "./queries.js";

/** With the allowance for its strings, about what one takes. */
const BYTES_PER_RECORD = 1024;
const STEPS_PER_RECORD = 20;

export function record(type: string, fields: Dictionary<Value>, traits?: Traits): Pointer {
  return new Pointer(new Struct(`dependency.${type}`, fields, traits));
}

export function* recordsOf<T>(
  type: string,
  rows: readonly T[],
  meter: Meter,
  convert: (row: T) => Value,
): Work<List> {
  checkCount(rows.length);
  meter.allocate(rows.length * BYTES_PER_RECORD);
  const items: Value[] = [];
  for (const row of rows) {
    items.push(convert(row));
    if (meter.tick(STEPS_PER_RECORD)) yield;
  }
  return new List(items, `*dependency.${type}`);
}

export function tagsOf(tags: readonly string[], meter: Meter): List {
  meter.spend(tags.length);
  const items = tags.map((tag) => meter.made(toBytes(tag))).sort();
  const methods = (): Functions => ({
    Contains: fixed([string], (tag) => {
      meter.spend(stepsToSearch(items, tag));
      return items.includes(tag);
    }),
  });
  return new List(items, "string", "dependency.ServiceTags", { methods });
}

export function textOf(text: string | undefined, meter: Meter): Bytes {
  return meter.made(toBytes(text ?? ""));
}

export function stringsOf(texts: readonly string[] | null | undefined, meter: Meter): List {
  meter.spend(texts?.length ?? 0);
  return meter.made(strings(texts?.map((text) => textOf(text, meter)) ?? null));
}

export function stringMap(texts: Dictionary<string> | null | undefined, meter: Meter): Mapping {
  if (!texts) return new Mapping(null, STRING_MAP);
  const map = new Mapping([], STRING_MAP);
  for (const [key, text] of Object.entries(texts))
    map.entries.set(meter.made(toBytes(key)), meter.made(toBytes(text)));
  return meter.made(map);
}

/** As Go reads JSON, every number is a float. Vault's client keeps numbers as written, so those are `exact`. */
export function* fromJson(json: Json, meter: Meter, exact = false, depth = 0): Work<Value> {
  if (meter.tick()) yield;
  if (exact && Number.isSafeInteger(json)) return BigInt(json as number);
  if (typeof json !== "object" || json === null)
    return meter.made(typeof json === "string" ? toBytes(json) : json);
  if (Array.isArray(json)) {
    checkCount(json.length);
    const items: Value[] = [];
    for (const item of json as readonly Json[])
      items.push(yield* fromJson(item, meter, exact, deeper(depth)));
    return meter.made(new List(items));
  }
  const map = meter.made(new Mapping());
  for (const key of Object.keys(json)) {
    const value = yield* fromJson((json as Dictionary<Json>)[key] ?? null, meter, exact, deeper(depth));
    meter.put(map, meter.made(toBytes(key)), value);
  }
  return map;
}
