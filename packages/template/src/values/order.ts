import { type Meter, stepsToRead, type Work } from "./meter.js";
import type { Key, Mapping, Value } from "./value.js";

/** A stable merge sort. The built-in one cannot pause. */
export function* sorted<T>(
  items: readonly T[],
  keyOf: (item: T) => Key,
  meter: Meter,
  compare: (a: Key, b: Key) => number = compareKeys,
): Work<T[]> {
  let from = [...items];
  for (let run = 1; run < from.length; run *= 2) {
    const to: T[] = [];
    for (let start = 0; start < from.length; start += 2 * run) {
      const [middle, end] = [Math.min(start + run, from.length), Math.min(start + 2 * run, from.length)];
      let [left, right] = [start, middle];
      while (left < middle && right < end) {
        const key = keyOf(from[left] as T);
        to.push(from[compare(key, keyOf(from[right] as T)) <= 0 ? left++ : right++] as T);
        if (meter.tick(1 + stepsToRead(key))) yield;
      }
      while (left < middle) to.push(from[left++] as T);
      while (right < end) to.push(from[right++] as T);
    }
    from = to;
  }
  return from;
}

export function inKeyOrder(map: Mapping, meter: Meter, compare = compareKeys): Work<[Key, Value][]> {
  return sorted([...map.entries], ([key]) => key, meter, compare);
}

/** Keys of one type stand together. */
const TYPE_ORDER = ["object", "string", "bigint", "number", "boolean"];

export function compareKeys(a: Key, b: Key): number {
  if (typeof a !== typeof b) return TYPE_ORDER.indexOf(typeof a) - TYPE_ORDER.indexOf(typeof b);
  return a === null || b === null || a === b ? 0 : a < b ? -1 : 1;
}
