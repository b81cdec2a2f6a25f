// The functions that belong to the language.
import { Fault } from "../errors.js";
import { print } from "../format/print.js";
import { printf } from "../format/printf.js";
import { escapeHtml, escapeJs, escapeQuery } from "../format/escaping.js";
import type { Bytes } from "../values/bytes.js";
import { equals, isLess } from "../values/compare.js";
import type { Meter, Work } from "../values/meter.js";
import {
  Channel,
  followed,
  Integer,
  integerOf,
  isTrue,
  lengthOf,
  List,
  Mapping,
  Typed,
  typeOf,
  type Value,
} from "../values/value.js";
import {
  anything,
  fixed,
  type Functions,
  selfMetered,
  string,
  type TemplateFunction,
  variadic,
} from "./define.js";

export const NO_VALUE = "<no value>";

const lastOf = selfMetered(
  variadic([anything], anything, (first, rest) => (rest.length > 0 ? (rest.at(-1) ?? null) : first)),
);
const atMost = (a: Value, b: Value): boolean => isLess(a, b) || equals(a, b);

export const builtIns: Functions = {
  and: { ...lastOf, stopsAt: (value) => !isTrue(value) },
  or: { ...lastOf, stopsAt: isTrue },
  not: selfMetered(fixed([anything], (value) => !isTrue(value))),

  eq: variadic([anything, anything], anything, (a, b, more) =>
    [b, ...more].some((other) => equals(a, other)),
  ),
  ne: fixed([anything, anything], (a, b) => !equals(a, b)),
  lt: fixed([anything, anything], isLess),
  le: fixed([anything, anything], atMost),
  gt: fixed([anything, anything], (a, b) => !atMost(a, b)),
  ge: fixed([anything, anything], (a, b) => !isLess(a, b)),

  len: selfMetered(fixed([anything], length)),
  index: selfMetered(variadic([anything], anything, index)),
  slice: variadic([anything], anything, slice),
  // No function gives a function, and no field holds one.
  call: variadic([anything], anything, (callee) => {
    throw new Fault(`cannot call ${typeOf(callee)}`);
  }),

  print: variadic([], anything, (values, { meter }) => print(values, meter)),
  println: variadic([], anything, function* (values, { meter }) {
    return `${yield* print(values, meter, true)}\n`;
  }),
  printf: variadic([string], anything, (format, values, { meter }) => printf(format, values, meter)),

  html: escaper(escapeHtml),
  js: escaper(escapeJs),
  urlquery: escaper(escapeQuery),
};

function escaper(escape: (text: Bytes, meter: Meter) => Work<Bytes>): TemplateFunction {
  return variadic([], anything, function* (values, { meter }) {
    const shown = values.map((value) => (value === null ? NO_VALUE : followed(value)));
    return yield* escape(yield* print(shown, meter), meter);
  });
}

function length(value: Value): bigint {
  const count = value instanceof Channel ? 0 : lengthOf(followed(value));
  if (count === undefined) throw new Fault(`${described(value)} has no length`);
  return BigInt(count);
}

function index(subject: Value, keys: readonly Value[]): Value {
  if (subject === null) throw new Fault("cannot index nil");
  return keys.reduce(elementOf, subject);
}

function elementOf(subject: Value, key: Value): Value {
  const container = followed(subject);
  if (container instanceof List) return container.items[position(key, container.items.length - 1)] ?? null;
  if (typeof container === "string")
    return new Integer("uint8", BigInt(container.charCodeAt(position(key, container.length - 1))));
  if (!(container instanceof Mapping)) throw new Fault(`cannot index ${described(subject)}`);
  if (container.of.key === "string" ? typeof key !== "string" : key instanceof List || key instanceof Mapping)
    throw new Fault(`${typeOf(key)} cannot be a key of ${container.type}`);
  const found = key instanceof Typed ? undefined : container.entries.get(key);
  return found === undefined ? container.of.zero : found;
}

function slice(subject: Value, bounds: readonly Value[]): Value {
  const isText = typeof subject === "string";
  if (!isText && !(subject instanceof List)) throw new Fault(`cannot slice ${described(subject)}`);
  if (bounds.length > (isText ? 2 : 3)) throw new Fault("too many indexes");
  const size = isText ? subject.length : subject.items.length;
  const [from = 0, to = size, capacity = size] = bounds.map((bound) => position(bound, size));
  if (from > to || to > capacity) throw new Fault("the indexes are out of order");
  return subject.slice(from, to);
}

function position(key: Value, last: number): number {
  const at = integerOf(key);
  if (at === undefined) throw new Fault(`an index must be an integer, not ${typeOf(key)}`);
  if (at < 0 || at > last) throw new Fault("index out of range");
  return Number(at);
}

/** A value's type, for an error. */
export function described(value: Value): string {
  if (value === null) return "nil";
  return followed(value) === null ? `a nil ${typeOf(value)}` : typeOf(value);
}
