// Go gives a map's keys and values in any order. Here they are sorted, so that a file does not change by itself.
import { Fault } from "../errors.js";
import {
  anything,
  dict,
  fixed,
  type Functions,
  selfMetered,
  string,
  type TemplateFunction,
  variadic,
} from "../execution/define.js";
import { display } from "../format/print.js";
import { MAX_KEY_BYTES } from "../limits.js";
import type { Bytes } from "../values/bytes.js";
import { merge } from "../values/merge.js";
import { checkCount, type Meter, type Work } from "../values/meter.js";
import { inKeyOrder } from "../values/order.js";
import { List, Mapping, typeOf, type Value } from "../values/value.js";

export const dictionaryFunctions: Functions = {
  dict: variadic([], anything, function* (args, { meter }) {
    const map = new Mapping();
    for (let at = 0; at < args.length; at += 2) {
      const [key = null, value = ""] = [args[at], args[at + 1]];
      meter.put(map, typeof key === "string" ? key : meter.made(yield* display(key, meter)), value);
    }
    return map;
  }),
  get: selfMetered(
    fixed([dict, string], ({ entries }, key) => (entries.has(key) ? (entries.get(key) ?? null) : "")),
  ),
  hasKey: selfMetered(fixed([dict, string], ({ entries }, key) => entries.has(key))),
  set: selfMetered(
    fixed([dict, string, anything], (map, key, value, { meter }) => {
      if (map.isNil) throw new Fault("cannot set a key of a nil map");
      meter.put(map, key, value);
      return map;
    }),
  ),
  unset: selfMetered(
    fixed([dict, string], (map, key) => {
      map.entries.delete(key);
      return map;
    }),
  ),
  dig: selfMetered(
    variadic([anything, anything, anything], anything, (a, b, c, rest) => dig([a, b, c, ...rest])),
  ),

  keys: variadic([], dict, function* (maps, { meter }) {
    checkCount(maps.reduce((count, { entries }) => count + entries.size, 0));
    const keys: Value[] = [];
    for (const map of maps) for (const [key] of yield* inKeyOrder(map, meter)) keys.push(key);
    return new List(keys, "string");
  }),
  values: fixed([dict], function* (map, { meter }) {
    return new List((yield* inKeyOrder(map, meter)).map(([, value]) => value));
  }),
  pluck: variadic(
    [string],
    dict,
    (key, maps) =>
      new List(maps.filter(({ entries }) => entries.has(key)).map(({ entries }) => entries.get(key) ?? null)),
  ),
  pick: variadic([dict], string, (map, keys, { meter }) => filtered(map, keys, true, meter)),
  omit: variadic([dict], string, (map, keys, { meter }) => filtered(map, keys, false, meter)),

  merge: merger(false),
  mustMerge: merger(false),
  mergeOverwrite: merger(true),
  mustMergeOverwrite: merger(true),
};

function* filtered(
  { entries }: Mapping,
  keys: readonly Bytes[],
  named: boolean,
  meter: Meter,
): Work<Mapping> {
  const [result, names] = [new Mapping(), new Set<Value>(keys.filter((key) => key.length <= MAX_KEY_BYTES))];
  for (const [key, value] of entries) {
    if (names.has(key) === named) result.entries.set(key, value);
    if (meter.tick()) yield;
  }
  return result;
}

function merger(overwrites: boolean): TemplateFunction {
  return selfMetered(
    variadic([dict], dict, function* (target, sources, { meter }) {
      let merged = target;
      for (const source of sources) merged = yield* merge(merged, source, overwrites, meter);
      return merged;
    }),
  );
}

/** Its arguments are the keys, a default, and the map. */
function dig(args: readonly Value[]): Value {
  let found = args.at(-1) ?? null;
  const keys = args.slice(0, -2);
  if (!keys.every((key) => typeof key === "string")) throw new Fault("each key must be a string");
  for (const key of keys) {
    const map = dict.read(found);
    if (!map) throw new Fault(`cannot look up a key in ${typeOf(found)}`);
    if (!map.entries.has(key)) return args.at(-2) ?? null;
    found = map.entries.get(key) ?? null;
  }
  return found;
}
