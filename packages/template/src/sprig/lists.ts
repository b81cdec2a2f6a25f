import { Fault } from "../errors.js";
import { anything, fixed, type Functions, int, selfMetered, variadic } from "../execution/define.js";
import { MAX_KEY_BYTES } from "../limits.js";
import { deeplyEqual } from "../values/compare.js";
import { checkCount, type Meter, stepsToRead, stepsToSearch, type Work } from "../values/meter.js";
import { ANY, isTrue, List, Typed, type Value } from "../values/value.js";
import { anyList, looseInteger } from "./conversions.js";

const list = variadic([], anything, (items) => new List(items));
const append = fixed([anyList, anything], ({ items }, item) => new List(items.concat([item])));

/** Each of these has a twin, such as `mustFirst`, that differs only in how Go reports the failure. */
const twinned: Functions = {
  append,
  push: append,
  prepend: fixed([anyList, anything], ({ items }, item) => new List([item].concat(items))),
  first: selfMetered(fixed([anyList], ({ items }) => items[0] ?? null)),
  last: selfMetered(fixed([anyList], ({ items }) => items.at(-1) ?? null)),
  rest: fixed([anyList], ({ items }) => new List(items.length === 0 ? null : items.slice(1))),
  initial: fixed([anyList], ({ items }) => new List(items.length === 0 ? null : items.slice(0, -1))),
  reverse: fixed([anyList], ({ items }) => new List(items.toReversed())),
  compact: fixed([anyList], ({ items }) => new List(items.filter(isTrue))),
  has: fixed([anything, { ...anyList, nil: new List(null) }], (needle, { items }, { meter }) =>
    has(items, needle, meter),
  ),
  uniq: fixed([anyList], ({ items }, { meter }) => unique(items, meter)),
  without: variadic([anyList], anything, function* ({ items }, unwanted, { meter }) {
    const kept: Value[] = [];
    for (const item of items) if (!(yield* has(unwanted, item, meter))) kept.push(item);
    return new List(kept);
  }),
  slice: variadic([anyList], looseInteger, (whole, [from = 0n, to = BigInt(whole.items.length)]) => {
    if (whole.items.length === 0) return null;
    if (from < 0 || from > to || to > whole.items.length) throw new Fault("index out of range");
    return whole.slice(Number(from), Number(to));
  }),
  chunk: fixed([int, anyList], function* (size, { items }, { meter }) {
    if (size < 1) throw new Fault("the size must be positive");
    const chunks: List[] = [];
    for (let at = 0; at < items.length; at += size) {
      chunks.push(meter.made(new List(items.slice(at, at + size))));
      if (meter.tick()) yield;
    }
    return new List(chunks, `[]${ANY}`);
  }),
};

export const listFunctions: Functions = {
  ...twinned,
  ...Object.fromEntries(
    Object.entries(twinned).map(([name, one]) => [
      `must${name.replace(/^./, (first) => first.toUpperCase())}`,
      one,
    ]),
  ),
  list,
  tuple: list,
  concat: variadic([], anyList, (lists) => {
    checkCount(lists.reduce((count, { items }) => count + items.length, 0));
    const all = lists.flatMap(({ items }) => items);
    return new List(all.length === 0 ? null : all);
  }),
};

function* has(items: readonly Value[], needle: Value, meter: Meter): Work<boolean> {
  if (meter.tick(1 + stepsToSearch(items, needle instanceof Typed ? null : needle))) yield;
  if (!(needle instanceof Typed)) return items.some((item) => item === needle);
  for (const item of items)
    if (item instanceof Typed && (yield* deeplyEqual(item, needle, meter))) return true;
  return false;
}

/** Plain values, which most lists hold, are looked up. The rest must be compared with each other. */
function* unique(items: readonly Value[], meter: Meter): Work<List> {
  const [kept, compared, plain]: [Value[], Value[], Set<Value>] = [[], [], new Set()];
  for (const item of items) {
    const isPlain = !(item instanceof Typed) && !(typeof item === "string" && item.length > MAX_KEY_BYTES);
    if (meter.tick(1 + stepsToRead(item))) yield;
    if (isPlain ? plain.has(item) : yield* has(compared, item, meter)) continue;
    if (isPlain) plain.add(item);
    else compared.push(item);
    kept.push(item);
  }
  return new List(kept);
}
