import { compareText } from "@drover/base";
import { Fault } from "../fault.js";
import { ELEMENT_WEIGHT } from "../limits.js";
import {
  asEntries,
  asInteger,
  asItems,
  asNumber,
  asSequence,
  asString,
  asStrings,
  mismatch,
} from "../values/coerce.js";
import { elementOf } from "../values/element.js";
import { Rational } from "../values/rational.js";
import { unify, unifyCells, zip } from "../values/types.js";
import {
  checkWeight,
  distinct,
  identityOf,
  list,
  Mapping,
  Sequence,
  tuple,
  type Value,
} from "../values/value.js";
import { anyValue, constantTime, fixed, type Functions, variadic } from "./define.js";
import { reverseText } from "./strings.js";

const MAX_RANGE = 1024;

export const collectionFunctions: Functions = {
  chunklist: fixed([asList, asInteger], (items, size) => {
    if (size < 0) throw new Fault("The size of a chunk cannot be negative.");
    const step = size === 0 ? items.length : size;
    const length = items.length === 0 ? 0 : Math.ceil(items.length / step);
    return list(Array.from({ length }, (_, chunk) => list(items.slice(chunk * step, (chunk + 1) * step))));
  }),
  coalesce: variadic([], { each: anyValue, min: 1 }, (values) =>
    required(
      unify(values).find((value) => value !== null),
      "Every argument is null.",
    ),
  ),
  coalescelist: variadic([], { each: orNull(asSequence), min: 1 }, (lists) =>
    required(
      lists.find((candidate) => candidate?.items.length),
      "Every list is empty.",
    ),
  ),
  compact: fixed([asItems], (items) =>
    list(items.filter((item) => item !== null && item !== "").map(asString)),
  ),
  concat: variadic([], { each: asSequence, min: 1 }, (lists) => {
    const items = lists.flatMap((each) => each.items);
    return lists.every(({ kind }) => kind === "list") ? list(unify(items)) : tuple(items);
  }),
  contains: fixed([asItems, anyValue], (items, wanted) => items.map(identityOf).includes(identityOf(wanted))),
  distinct: fixed([asList], (items) => list(distinct(items))),
  element: constantTime(
    fixed([asItems, asInteger], (items, index) =>
      required(items.at(index % items.length), "The list is empty."),
    ),
  ),
  flatten: fixed([asSequence], (sequence) => tuple(flatten(sequence))),
  index: constantTime(fixed([anyValue, anyValue], elementOf)),
  keys: fixed([asMapping], (mapping) => alongside(mapping, [...mapping.entries.keys()])),
  length: constantTime(fixed([sizeOf], (size) => Rational.of(size))),
  lookup: constantTime(
    variadic([asMapping, asString], { each: anyValue, max: 1 }, ([fallback], mapping, key) =>
      fallback === undefined || mapping.entries.has(key)
        ? elementOf(mapping, key)
        : likeElements(mapping, fallback),
    ),
  ),
  merge: variadic([], { each: orNull(asMapping) }, (given) => {
    const mappings = given.filter((mapping) => mapping !== null);
    const kind =
      mappings.length > 0 && mappings.every((mapping) => mapping.kind === "map") ? "map" : "object";
    return new Mapping(
      kind,
      mappings.flatMap(({ entries }) => [...entries]),
    );
  }),
  range: variadic([asNumber], { each: asNumber, max: 2 }, ([limit, step], first) =>
    limit ? range(first, limit, step) : range(Rational.of(0), first),
  ),
  reverse: fixed([anyValue], (value) =>
    value instanceof Sequence ? alongside(value, value.items.toReversed()) : reverseText(asString(value)),
  ),
  setintersection: variadic([], { each: asItems, min: 1 }, (sets) => {
    const common = unifyCells(sets).reduce((kept, items) => {
      const present = new Set(items.map(identityOf));
      return kept.filter((item) => present.has(identityOf(item)));
    });
    return new Sequence("set", common);
  }),
  setproduct: variadic([], { each: asSequence, min: 2 }, product),
  setunion: variadic([], { each: asItems, min: 1 }, (sets) => new Sequence("set", unify(sets.flat()))),
  slice: fixed([asSequence, asInteger, asInteger], (sequence, start, end) => {
    const { items } = sequence;
    if (start >= 0 && start <= end && end <= items.length)
      return alongside(sequence, items.slice(start, end));
    throw new Fault(`Cannot take elements ${start} to ${end} from a list of length ${items.length}.`);
  }),
  sort: fixed([asStrings], (items) => list(items.sort(compareText))),
  values: fixed([asMapping], (mapping) => alongside(mapping, [...mapping.entries.values()])),
  zipmap: fixed([asStrings, asSequence], (keys, { kind, items }) => {
    if (keys.length === items.length) return zip(kind === "tuple" ? "object" : "map", keys, items);
    throw new Fault(`The keys and values differ in number: ${keys.length} and ${items.length}.`);
  }),
};

function asList(value: Value): readonly Value[] {
  return unify(asItems(value));
}

function asMapping(value: Value): Mapping {
  if (value instanceof Mapping) return value;
  throw mismatch("a map", value);
}

function orNull<T>(read: (value: Value) => T): (value: Value) => T | null {
  return (value) => (value === null ? null : read(value));
}

function sizeOf(value: Value): number {
  if (value instanceof Sequence) return value.items.length;
  if (typeof value === "string") throw new Fault("length counts a collection. For a string, use strlen.");
  return asEntries(value).size;
}

function required(value: Value | undefined, otherwise: string): Value {
  if (value === undefined) throw new Fault(otherwise);
  return value;
}

/** Items drawn from a collection: a list if its elements had one type, otherwise a tuple. */
function alongside({ kind }: Sequence | Mapping, items: readonly Value[]): Sequence {
  return kind === "tuple" || kind === "object" ? tuple(items) : list(items);
}

/** The default for a map of strings is a string too. */
function likeElements({ kind, entries }: Mapping, fallback: Value): Value {
  const [sample] = entries.values();
  return kind === "map" && typeof sample === "string" && fallback !== null ? asString(fallback) : fallback;
}

function flatten(value: Value): Value[] {
  return value instanceof Sequence ? value.items.flatMap(flatten) : [value];
}

function range(
  start: Rational,
  limit: Rational,
  step = Rational.of(limit.compare(start) < 0 ? -1 : 1),
): Value {
  if (step.sign === 0 || start.compare(limit) === step.sign)
    throw new Fault("This step never reaches the limit.");
  const numbers: Rational[] = [];
  for (let next = start; limit.compare(next) === step.sign; next = next.plus(step)) {
    if (numbers.push(next) > MAX_RANGE) throw new Fault(`A range can have at most ${MAX_RANGE} numbers.`);
  }
  return list(numbers);
}

function product(sets: readonly Sequence[]): Value {
  const kind = sets.some((set) => set.kind === "set") ? "set" : "list";
  const columns = sets.map(({ items }) => unify(items));
  const length = columns.reduce((count, items) => (items.length === 0 ? 0 : count * items.length), 1);
  checkWeight(length * columns.length * ELEMENT_WEIGHT);
  const rows = Array.from({ length }, (_, row) => {
    let stride = length;
    return tuple(
      columns.map((items) => items[Math.floor(row / (stride /= items.length)) % items.length] ?? null),
    );
  });
  return new Sequence(kind, rows);
}
