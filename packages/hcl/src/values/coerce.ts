// Reads a value as one particular kind, with the conversions that HCL makes unasked.
import { Fault } from "../fault.js";
import { Rational } from "./rational.js";
import { describeValue, Mapping, Sequence, type Value } from "./value.js";

export function mismatch(expected: string, found: Value): Fault {
  return new Fault(`Expected ${expected}, but found ${describeValue(found)}.`);
}

export function asString(value: Value): string {
  if (value === null || value instanceof Sequence || value instanceof Mapping)
    throw mismatch("a string", value);
  return String(value);
}

export function asNumber(value: Value): Rational {
  const number = typeof value === "string" ? Rational.parse(value) : value;
  if (number instanceof Rational) return number;
  throw mismatch("a number", value);
}

export function asBigInt(value: Value): bigint {
  const number = asNumber(value);
  if (number.isInteger) return number.numerator;
  throw mismatch("a whole number", value);
}

export function asInteger(value: Value): number {
  const integer = asBigInt(value);
  if (BigInt.asIntN(64, integer) === integer) return Number(integer);
  throw mismatch("a whole number that fits in 64 bits", value);
}

export function asBool(value: Value): boolean {
  if (value === true || value === "true" || value === "1") return true;
  if (value === false || value === "false" || value === "0") return false;
  throw mismatch("true or false", value);
}

export function asSequence(value: Value): Sequence {
  if (value instanceof Sequence) return value;
  throw mismatch("a list", value);
}

export function asItems(value: Value): readonly Value[] {
  return asSequence(value).items;
}

export function asStrings(value: Value): string[] {
  return asItems(value).map(asString);
}

export function asEntries(value: Value): ReadonlyMap<string, Value> {
  if (value instanceof Mapping) return value.entries;
  throw mismatch("a map", value);
}

/** The keys and values that `for` visits. A set's keys are its values. */
export function asPairs(value: Value): Iterable<readonly [Value, Value]> {
  if (value instanceof Mapping) return value.entries;
  if (!(value instanceof Sequence)) throw mismatch("a list, set or map", value);
  return value.items.map((item, index) => [value.kind === "set" ? item : Rational.of(index), item]);
}
