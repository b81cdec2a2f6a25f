// How Sprig takes a value of any type for the one that it needs.
import { Fault, LimitFault } from "../errors.js";
import { anything, isWork, type Parameter, string, type TemplateFunction } from "../execution/define.js";

import { display } from "../format/print.js";
import { inUnits } from "../limits.js";
import type { Bytes } from "../values/bytes.js";
import type { Meter, Work } from "../values/meter.js";
import { fitsInt, MIN_INT, readFloat, readInteger } from "../values/numerals.js";
import { Integer, List, type Value } from "../values/value.js";

/** What is no number is 0. */
export function toInteger(value: Value): bigint {
  if (typeof value === "bigint" || typeof value === "boolean") return BigInt(value);
  if (typeof value === "number") return Math.abs(value) < 2 ** 63 ? BigInt(Math.trunc(value)) : MIN_INT;
  if (value instanceof Integer) return BigInt.asIntN(64, value.value);
  const read = typeof value === "string" ? readInteger(value.replace(/\.0{1,100}$/, "")) : undefined;
  return read !== undefined && fitsInt(read) ? read : 0n;
}

export function toFloat(value: Value): number {
  if (typeof value === "string") return readFloat(value) ?? 0;
  return typeof value === "number"
    ? value
    : Number(value instanceof Integer ? value.value : toInteger(value));
}

export const looseInteger: Parameter<bigint> = { ...anything, read: toInteger };
export const looseFloat: Parameter<number> = { ...anything, read: toFloat };

export const anyList: Parameter<List> = {
  type: "a list",
  read: (value) => (value instanceof List ? value : undefined),
};

/** Leaves out nil. */
export function* displayAll(values: readonly Value[], meter: Meter): Work<Bytes[]> {
  const texts: Bytes[] = [];
  for (const value of values) {
    if (value !== null)
      texts.push(typeof value === "string" ? value : meter.made(yield* display(value, meter)));
    if (meter.tick()) yield;
  }
  return texts;
}

/** A single value is a list of one. */
export function toStrings(value: Value, meter: Meter): Work<Bytes[]> {
  return displayAll(value instanceof List ? value.items : [value], meter);
}

/** The same function, but giving `fallback` where that one fails. */
export function forgiving<C>(strict: TemplateFunction<C>, fallback: Value): TemplateFunction<C> {
  function* call(args: readonly unknown[], context: C): Work<Value> {
    try {
      const result = strict.call(args, context);
      return isWork(result) ? yield* result : result;
    } catch (error) {
      if (error instanceof Fault && !(error instanceof LimitFault)) return fallback;
      throw error;
    }
  }
  return { ...strict, call };
}

const LONGEST_SHORT_TEXT = 8 * 1024;

/** A path, a URL or a version, which is worked on without a pause. */
export const shortText: Parameter<Bytes> = {
  type: string.type,
  read(value) {
    if (typeof value !== "string" || value.length <= LONGEST_SHORT_TEXT) return string.read(value);
    throw new LimitFault(`its text can be at most ${inUnits(LONGEST_SHORT_TEXT)} long`);
  },
};
