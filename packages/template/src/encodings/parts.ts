import type { Meter, Work } from "../values/meter.js";
import { inKeyOrder } from "../values/order.js";
import { Mapping, type Struct, typeOf, type Value } from "../values/value.js";
import { Fault } from "../errors.js";
import type { Bytes } from "../values/bytes.js";

/** A struct's fields as they stand, or a map's entries in order, for a format whose keys are strings. */
export function* namedPartsOf(value: Mapping | Struct, format: string, meter: Meter): Work<[Bytes, Value][]> {
  if (!(value instanceof Mapping)) return Object.entries(value.fields);
  if (value.of.key !== "string") throw unwritable(value, format);
  return (yield* inKeyOrder(value, meter)) as [Bytes, Value][];
}

export function unwritable(value: Value, format: string): Fault {
  return new Fault(`${format} cannot hold ${typeof value === "number" ? "NaN or infinity" : typeOf(value)}`);
}
