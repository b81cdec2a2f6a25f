import { isDictionary, lookUp } from "@drover/base";
import type { Shape } from "./field.js";

const NO_ITEMS = Object.freeze([]);
const NO_ENTRIES = Object.freeze({});

const ZEROS: Record<Shape["kind"], unknown> = {
  string: "",
  int: 0,
  number: 0,
  duration: 0,
  byteSize: 0,
  bool: false,
  strings: NO_ITEMS,
  stringMap: NO_ENTRIES,
  listMap: NO_ENTRIES,
  freeForm: NO_ENTRIES,
  opaque: null,
  one: null,
  many: NO_ITEMS,
  named: NO_ENTRIES,
};

export function zeroOf(shape: Shape): unknown {
  return ZEROS[shape.kind];
}

/** Whether a value says nothing: it is absent, 0, false, or empty text, list or dictionary. */
export function isZero(value: unknown): boolean {
  if (Array.isArray(value)) return value.length === 0;
  return isDictionary(value) ? Object.keys(value).length === 0 : !value;
}

/** Compares JSON values. The order of keys does not matter. */
export function isEqual(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (Array.isArray(a))
    return Array.isArray(b) && a.length === b.length && a.every((item, i) => isEqual(item, b[i]));
  if (!isDictionary(a) || !isDictionary(b)) return false;
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => isEqual(a[key], lookUp(b, key)));
}
