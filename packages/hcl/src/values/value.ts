// The values of expressions. Collections are immutable and know their weight and depth, so one that
// doubles itself through shared references is refused as it is built, before anything walks it.
import { compareText, quote, setEntry } from "@drover/base";
import { FatalFault } from "../fault.js";
import { ELEMENT_WEIGHT, MAX_DEPTH, MAX_VALUE_WEIGHT } from "../limits.js";
import { Rational } from "./rational.js";

export type Value = null | boolean | string | Rational | Sequence | Mapping;

abstract class Collection {
  readonly weight: number;
  readonly depth: number;

  constructor(children: Iterable<Value>) {
    let [weight, depth] = [ELEMENT_WEIGHT, 1];
    for (const child of children) {
      weight += weightOf(child);
      if (child instanceof Collection) depth = Math.max(depth, child.depth + 1);
    }
    if (depth > MAX_DEPTH)
      throw new FatalFault(`This value nests deeper than the limit of ${MAX_DEPTH} levels.`);
    this.weight = checkWeight(weight);
    this.depth = depth;
  }
}

export class Sequence extends Collection {
  readonly kind: "tuple" | "list" | "set";
  readonly items: readonly Value[];

  /** A set drops repeats and sorts what is left. */
  constructor(kind: Sequence["kind"], items: readonly Value[]) {
    super(items);
    this.kind = kind;
    this.items = kind === "set" ? inSetOrder(items) : items;
  }
}

export class Mapping extends Collection {
  readonly kind: "object" | "map";
  /** Sorted by key. */
  readonly entries: ReadonlyMap<string, Value>;

  /** Of two entries with one key, the later wins. */
  constructor(kind: Mapping["kind"], entries: Iterable<readonly [string, Value]>) {
    const sorted = [...entries].sort(([a], [b]) => compareText(a, b));
    super(sorted.flat());
    this.kind = kind;
    this.entries = new Map(sorted);
  }
}

export const tuple = (items: readonly Value[]): Sequence => new Sequence("tuple", items);
export const list = (items: readonly Value[]): Sequence => new Sequence("list", items);
export const object = (entries: Iterable<readonly [string, Value]>): Mapping =>
  new Mapping("object", entries);

export function weightOf(value: Value): number {
  if (value instanceof Collection) return value.weight;
  return ELEMENT_WEIGHT + (typeof value === "string" ? value.length : 0);
}

/** Call it before building something whose size is the product of its inputs'. */
export function checkWeight(weight: number): number {
  if (weight <= MAX_VALUE_WEIGHT) return weight;
  throw new FatalFault(`This value is larger than the limit of ${MAX_VALUE_WEIGHT >> 20} MiB.`);
}

/** Text that is the same for two values exactly when they are equal. As in Nomad, a list equals no tuple. */
export function identityOf(value: Value): string {
  if (value instanceof Sequence) return `${value.kind}[${value.items.map(identityOf).join()}]`;
  if (!(value instanceof Mapping)) return typeof value === "string" ? quote(value) : String(value);
  return `${value.kind}{${Array.from(value.entries, ([key, item]) => quote(key) + identityOf(item)).join()}}`;
}

export function equals(a: Value, b: Value): boolean {
  if (a instanceof Rational && b instanceof Rational) return a.compare(b) === 0;
  if (!(a instanceof Collection && b instanceof Collection)) return a === b;
  return a.depth === b.depth && identityOf(a) === identityOf(b);
}

export function distinct(items: readonly Value[]): Value[] {
  return [...new Map(items.map((item) => [identityOf(item), item])).values()];
}

function inSetOrder(items: readonly Value[]): Value[] {
  return [...new Map(items.map((item) => [identityOf(item), item]))]
    .sort(([aIdentity, a], [bIdentity, b]) => {
      if (a instanceof Rational && b instanceof Rational) return a.compare(b);
      return typeof a === "string" && typeof b === "string"
        ? compareText(a, b)
        : compareText(aIdentity, bIdentity);
    })
    .map(([, item]) => item);
}

/** For messages: `a tuple`, `the string "x"`. */
export function describeValue(value: Value): string {
  if (value === null || typeof value === "boolean") return String(value);
  if (value instanceof Rational) return `the number ${value.toNumber()}`;
  if (typeof value === "string") return value.length > 40 ? "a string" : `the string ${quote(value)}`;
  return value.kind === "object" ? "an object" : `a ${value.kind}`;
}

/** As plain JSON data. Each number becomes the nearest double. */
export function toPlain(value: Value): unknown {
  if (value instanceof Rational) return value.toNumber();
  if (value instanceof Sequence) return value.items.map(toPlain);
  if (!(value instanceof Mapping)) return value;
  const plain: Record<string, unknown> = {};
  for (const [key, item] of value.entries) setEntry(plain, key, toPlain(item));
  return plain;
}
