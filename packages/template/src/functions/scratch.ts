// `scratch`, a map that lasts for one pass, and `executeTemplate`, which shares it.
import { Fault } from "../errors.js";
import {
  anything,
  dict,
  fixed,
  type Functions,
  selfMetered,
  string,
  type TemplateFunction,
  variadic,
} from "../execution/define.js";
import type { PassContext } from "../pass.js";
import type { Bytes } from "../values/bytes.js";
import type { Meter } from "../values/meter.js";
import { inKeyOrder } from "../values/order.js";
import { List, Mapping, Pointer, Struct, type Value } from "../values/value.js";

const methods: Functions<PassContext> = {
  Key: fixed([string], (key, { pass }) => pass.scratch.entries.has(key)),
  Get: selfMetered(fixed([string], (key, { pass }) => pass.scratch.entries.get(key) ?? null)),
  Set: setter(true),
  SetX: setter(false),
  MapSet: mapSetter(true),
  MapSetX: mapSetter(false),
  MapValues: fixed([string], function* (name, { pass, meter }) {
    const held = pass.scratch.entries.get(name);
    if (held === undefined) return new List(null);
    const entries = yield* inKeyOrder(dict.read(held) ?? new Mapping(), meter);
    return new List(entries.map(([, value]) => value));
  }),
};

const scratch = new Pointer(new Struct("template.Scratch", {}, { methods: () => methods }));

export const scratchFunctions: Functions<PassContext> = {
  scratch: selfMetered(fixed([], () => scratch)),
  executeTemplate: variadic([string], anything, (name, dots, context) => {
    if (dots.length > 1) throw new Fault("it takes a name and at most one value");
    return context.expand(name, dots[0] ?? null);
  }),
};

function set(map: Mapping, key: Bytes, value: Value, overwrites: boolean, meter: Meter): Bytes {
  if (overwrites || !map.entries.has(key)) meter.put(map, key, value);
  return "";
}

function setter(overwrites: boolean): TemplateFunction<PassContext> {
  return selfMetered(
    fixed([string, anything], (key, value, { pass, meter }) =>
      set(pass.scratch, key, value, overwrites, meter),
    ),
  );
}

function mapSetter(overwrites: boolean): TemplateFunction<PassContext> {
  return selfMetered(
    fixed([string, string, anything], (name, key, value, { pass, meter }) => {
      if (!pass.scratch.entries.has(name)) meter.put(pass.scratch, name, meter.made(new Mapping()));
      const map = dict.read(pass.scratch.entries.get(name) ?? null);
      if (!map || map.isNil) throw new Fault("that key holds something other than a map");
      return set(map, key, value, overwrites, meter);
    }),
  );
}
