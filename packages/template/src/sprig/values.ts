// Sprig's functions for values of any type: defaults, reflection, copies and JSON.
import { readJson } from "../encodings/read-json.js";
import { Fault } from "../errors.js";
import { anything, bool, fixed, type Functions, selfMetered, string, variadic } from "../execution/define.js";
import { jsonWriter } from "../functions/formats.js";
import type { PassContext } from "../pass.js";
import { toText } from "../values/bytes.js";
import { deeplyEqual } from "../values/compare.js";
import { deeper, type Meter, type Work } from "../values/meter.js";
import { isNil, isTrue, kindOf, List, Mapping, typeOf, type Value } from "../values/value.js";
import { forgiving } from "./conversions.js";

const fromJson = fixed([string], (text, { meter }) => readJson(text, meter));
const deepCopy = selfMetered(
  fixed([anything], (value, { meter }) => {
    if (value === null) throw new Fault("cannot copy nil");
    return copyOf(value, meter, 0);
  }),
);

export const valueFunctions: Functions<PassContext> = {
  default: selfMetered(
    variadic([anything], anything, (fallback, [given = null]) => (isTrue(given) ? given : fallback)),
  ),
  empty: selfMetered(fixed([anything], (value) => !isTrue(value))),
  coalesce: selfMetered(variadic([], anything, (values) => values.find(isTrue) ?? null)),
  all: selfMetered(variadic([], anything, (values) => values.every(isTrue))),
  any: selfMetered(variadic([], anything, (values) => values.some(isTrue))),
  ternary: selfMetered(fixed([anything, anything, bool], (yes, no, condition) => (condition ? yes : no))),
  fail: fixed([string], (reason, { pass }) => {
    throw pass.fault(toText(reason));
  }),

  typeOf: selfMetered(fixed([anything], typeOf)),
  typeIs: selfMetered(fixed([string, anything], (type, value) => typeOf(value) === type)),
  typeIsLike: selfMetered(
    fixed([string, anything], (type, value) => [type, `*${type}`].includes(typeOf(value))),
  ),
  kindOf: selfMetered(fixed([anything], kindOf)),
  kindIs: selfMetered(fixed([string, anything], (kind, value) => kindOf(value) === kind)),
  deepEqual: fixed([anything, anything], (a, b, { meter }) => deeplyEqual(a, b, meter)),
  deepCopy,
  mustDeepCopy: deepCopy,

  fromJson: forgiving(fromJson, null),
  mustFromJson: fromJson,
  toJson: forgiving(jsonWriter({}), ""),
  mustToJson: jsonWriter({}),
  toPrettyJson: forgiving(jsonWriter({ pretty: true }), ""),
  mustToPrettyJson: jsonWriter({ pretty: true }),
  toRawJson: jsonWriter({ raw: true }),
  mustToRawJson: jsonWriter({ raw: true }),
};

/** Only maps can be changed, so all else but the lists that may hold them is shared. */
function* copyOf(value: Value, meter: Meter, depth: number): Work<Value> {
  if (meter.tick()) yield;
  if (value instanceof List && !isNil(value)) {
    const items: Value[] = [];
    for (const item of value.items) items.push(yield* copyOf(item, meter, deeper(depth)));
    return meter.made(new List(items, value.element, value.type));
  }
  if (!(value instanceof Mapping) || isNil(value)) return value;
  const copy = meter.made(new Mapping([], value.of, value.traits));
  for (const [key, part] of value.entries) meter.put(copy, key, yield* copyOf(part, meter, deeper(depth)));
  return copy;
}
