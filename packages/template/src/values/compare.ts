// Go's rules for comparing: those of `eq` and `lt`, of `==`, and of deep equality.
import { lookUp } from "@drover/base";
import { Fault } from "../errors.js";
import { deeper, type Meter, stepsToRead, type Work } from "./meter.js";
import {
  Complex,
  followed,
  Integer,
  integerOf,
  isNil,
  type Key,
  kindOf,
  lengthOf,
  List,
  Mapping,
  Pointer,
  Struct,
  traitsOf,
  Typed,
  typeOf,
  type Value,
} from "./value.js";

/** Integers of any type compare with each other, and nothing else compares across kinds. */
export function equals(a: Value, b: Value): boolean {
  const [first, second] = [integerOf(a), integerOf(b)];
  if (first !== undefined && second !== undefined) return first === second;
  if (a !== null && b !== null && kindOf(a) !== kindOf(b)) throw incomparable(a, b);
  if (isNil(a) || isNil(b)) return isNil(a) === isNil(b);
  if (a instanceof List || a instanceof Mapping) throw incomparable(a, b);
  return identical(a, b);
}

export function isLess(a: Value, b: Value): boolean {
  const [first, second] = [integerOf(a) ?? a, integerOf(b) ?? b];
  const ordered = typeof first === "bigint" || typeof first === "number" || typeof first === "string";
  if (!ordered || typeof first !== typeof second) throw incomparable(a, b);
  return first < (second as typeof first);
}

/** Go's `==` on values of any type. */
function identical(a: Value, b: Value): boolean {
  if (!(a instanceof Typed && b instanceof Typed) || a.type !== b.type) return a === b;
  if (a instanceof Integer) return a.value === integerOf(b);
  if (a instanceof Complex && b instanceof Complex) return a.real === b.real && a.imaginary === b.imaginary;
  if (a instanceof Pointer) return a.target === followed(b);
  if (a instanceof List || a instanceof Mapping) throw incomparable(a, b);
  if (!(a instanceof Struct && b instanceof Struct)) return a === b;
  const sameField = ([name, field]: [string, Value]): boolean =>
    identical(field, lookUp(b.fields, name) ?? null);
  return a.traits?.text?.() === b.traits?.text?.() && Object.entries(a.fields).every(sameField);
}

export function* deeplyEqual(first: Value, second: Value, meter: Meter, depth = 0): Work<boolean> {
  if (meter.tick(1 + stepsToRead(first))) yield;
  if (typeOf(first) !== typeOf(second) || isNil(first) !== isNil(second)) return false;
  const [a, b] = [followed(first), followed(second)];
  if (a === b) return true;
  if (!(a instanceof List || a instanceof Mapping || a instanceof Struct)) return identical(a, b);
  if (lengthOf(a) !== lengthOf(b) || a.traits?.text?.() !== traitsOf(b)?.text?.()) return false;
  const parts =
    a instanceof Mapping ? a.entries : a instanceof List ? a.items.entries() : Object.entries(a.fields);
  for (const [key, part] of parts) {
    const other = partAt(b, key);
    if (other === undefined || !(yield* deeplyEqual(part, other, meter, deeper(depth)))) return false;
  }
  return true;
}

function partAt(whole: Value, key: Key): Value | undefined {
  if (whole instanceof Mapping) return whole.entries.get(key);
  if (whole instanceof List) return whole.items[Number(key)];
  return whole instanceof Struct ? lookUp(whole.fields, String(key)) : undefined;
}

function incomparable(a: Value, b: Value): Fault {
  return new Fault(`cannot compare ${typeOf(a)} with ${typeOf(b)}${adviceOn(a) || adviceOn(b)}`);
}

/** For the commonest slip: a variable's item looks like a string, and is not one. */
export function adviceOn(value: Value): string {
  return value instanceof Struct && typeof value.fields.Value === "string" ? " (its text is in .Value)" : "";
}
