// Lists and maps: counting, searching, merging and grouping.
import { Fault } from "../errors.js";
import {
  anything,
  dict,
  fixed,
  type Functions,
  listOf,
  selfMetered,
  string,
  type TemplateFunction,
  variadic,
} from "../execution/define.js";
import { joined } from "../values/builder.js";
import type { Bytes } from "../values/bytes.js";
import { merge } from "../values/merge.js";
import { checkKey, deeper, type Meter, stepsToRead, type Work } from "../values/meter.js";
import { inKeyOrder } from "../values/order.js";
import { find, split } from "../values/strings.js";
import {
  ANY,
  Channel,
  DICT,
  Integer,
  integerOf,
  List,
  Mapping,
  mapOf,
  Pointer,
  Struct,
  typeOf,
  type Value,
} from "../values/value.js";
import { parseInteger } from "./numbers.js";

const PAIR = "*dependency.KeyPair";
const INSTANCE = "*dependency.HealthService";
const PAIRS_BY_NAME = mapOf(PAIR, new Pointer(PAIR.slice(1)));
const PAIRS_BY_FOLDER = mapOf(PAIRS_BY_NAME.name, new Mapping(null, PAIRS_BY_NAME));
const TAGGED = new Set(
  ["NomadService", "NomadServicesSnippet", "HealthService", "CatalogSnippet"].map(
    (type) => `*dependency.${type}`,
  ),
);

export const collectionFunctions: Functions = {
  loop: variadic([], anything, (bounds) => {
    if (bounds.length < 1 || bounds.length > 2) throw new Fault("it takes an end, or a start and an end");
    const [end = 0n, start = 0n] = bounds.map(boundOf).reverse();
    return new Channel(start, end);
  }),

  in: fixed([anything, anything], (haystack, needle, { meter }) => contains(haystack, needle, meter)),
  contains: fixed([anything, anything], (needle, haystack, { meter }) => contains(haystack, needle, meter)),
  containsAll: quantifier({ seeks: false, gives: false }),
  containsNotAll: quantifier({ seeks: false, gives: true }),
  containsAny: quantifier({ seeks: true, gives: true }),
  containsNone: quantifier({ seeks: true, gives: false }),

  mergeMap: selfMetered(
    fixed([dict, dict], (target, source, { meter }) => merge(target, source, false, meter)),
  ),
  mergeMapWithOverride: selfMetered(
    fixed([dict, dict], (target, source, { meter }) => merge(target, source, true, meter)),
  ),

  explode: fixed([listOf<Pointer>(PAIR)], (pairs, { meter }) =>
    exploded(
      pairs.map((pair) => [fieldOf(pair, "Key"), fieldOf(pair, "Value")]),
      meter,
    ),
  ),
  explodeMap: fixed([dict], function* (map, { meter }) {
    return yield* exploded(yield* inKeyOrder(map, meter), meter);
  }),

  byKey: fixed([listOf<Pointer>(PAIR)], (pairs, { meter }) => byKey(pairs, meter)),
  byTag: fixed([anything], (services, { meter }) => {
    if (services !== null && !(services instanceof List && TAGGED.has(services.element)))
      throw new Fault(`it takes a list of services, not ${typeOf(services)}`);
    return grouped(
      services?.items ?? [],
      ANY,
      meter,
      (service) => (fieldOf(service, "Tags") as List).items as Bytes[],
    );
  }),
  byMeta: fixed([string, listOf<Pointer>(INSTANCE)], function* (written, instances, { meter }) {
    const keys = yield* split(written, ",", meter);
    return yield* grouped(instances, INSTANCE, meter, (instance) => {
      meter.spend(keys.length);
      return [
        joined(
          keys.map((key) => metaOf(instance, key)),
          "_",
        ),
      ];
    });
  }),
};

function boundOf(value: Value): bigint {
  const bound = typeof value === "string" ? parseInteger(value) : integerOf(value);
  if (bound === undefined) throw new Fault(`it takes integers, not ${typeOf(value)}`);
  return bound;
}

/** Only strings, floats and signed integers are ever found, and only in a list or a string. */
function* contains(haystack: Value, needle: Value, meter: Meter): Work<boolean> {
  if (typeof haystack === "string")
    return typeof needle === "string" && (yield* find(haystack, needle, meter)) >= 0;
  const plain = (value: Value): Value => (value instanceof Integer && !value.unsigned ? value.value : value);
  const sought = plain(needle);
  if (!(haystack instanceof List) || typeof sought === "object" || typeof sought === "boolean") return false;
  for (const item of haystack.items) {
    if (plain(item) === sought) return true;
    if (meter.tick(0.25 + stepsToRead(sought))) yield;
  }
  return false;
}

/** What it `gives` on coming to a needle whose presence is as it `seeks`. Otherwise it gives the opposite. */
function quantifier({ seeks, gives }: { seeks: boolean; gives: boolean }): TemplateFunction {
  return fixed([listOf(ANY), anything], function* (needles, haystack, { meter }) {
    for (const needle of needles) {
      if ((yield* contains(haystack, needle, meter)) === seeks) return gives;
      if (meter.tick(1 + stepsToRead(haystack))) yield;
    }
    return !gives;
  });
}

function fieldOf(record: Value, name: string): Value {
  return record instanceof Pointer && record.target instanceof Struct
    ? (record.target.fields[name] ?? null)
    : null;
}

/** Makes nested maps of keys that are paths. */
function* exploded(entries: readonly (readonly [Value, Value])[], meter: Meter): Work<Mapping> {
  const root = new Mapping();
  for (const [path, value] of entries) {
    const folders = yield* split(path as Bytes, "/", meter);
    const name = folders.pop();
    deeper(folders.length);
    let map = root;
    for (const folder of folders) {
      if (!map.entries.has(folder)) meter.put(map, folder, meter.made(new Mapping()));
      const inner = map.entries.get(folder);
      if (!(inner instanceof Mapping && inner.of === DICT && !inner.isNil))
        throw new Fault("a key is both a value and a folder of others");
      map = inner;
    }
    if (name) meter.put(map, name, value);
    if (meter.tick()) yield;
  }
  return root;
}

function* byKey(pairs: readonly Pointer[], meter: Meter): Work<Mapping> {
  const groups = new Mapping([], PAIRS_BY_FOLDER);
  for (const pair of pairs) {
    const [top = "", Key] = yield* split(fieldOf(pair, "Key") as Bytes, "/", meter, 2);
    if (!Key || !(pair.target instanceof Struct)) continue;
    if (!groups.entries.has(top)) meter.put(groups, top, meter.made(new Mapping([], PAIRS_BY_NAME)));
    const copy = meter.made(new Struct(pair.target.type, { ...pair.target.fields, Key }));
    meter.put(groups.entries.get(top) as Mapping, Key, new Pointer(copy));
  }
  return groups;
}

function* grouped(
  items: readonly Value[],
  element: string,
  meter: Meter,
  keysOf: (item: Value) => readonly Bytes[],
): Work<Mapping> {
  const groups = new Map<Bytes, Value[]>();
  for (const item of items) {
    for (const key of keysOf(item)) {
      checkKey(meter.made(key));
      if (groups.has(key)) groups.get(key)?.push(item);
      else groups.set(key, [item]);
    }
    if (meter.tick()) yield;
  }
  const lists = Array.from(
    groups,
    ([key, members]) => [key, meter.made(new List(members, element))] as const,
  );
  return new Mapping(lists, mapOf(`[]${element}`, new List(null, element)));
}

/** With `|int` after its key, a number is padded so that it sorts by size. */
function metaOf(instance: Value, written: Bytes): Bytes {
  const key = written.replace(/\|int$/, "");
  const value = ((fieldOf(instance, "ServiceMeta") as Mapping).entries.get(key) ?? "") as Bytes;
  if (key === written) return value || `_no_${key}_`;
  const number = parseInteger(value);
  return number < 0 ? `-${String(-number).padStart(4, "0")}` : String(number).padStart(5, "0");
}
