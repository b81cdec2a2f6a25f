import { quote } from "@drover/base";
import { Fault } from "../fault.js";
import { asInteger, asString } from "./coerce.js";
import { describeValue, Mapping, Sequence, type Value } from "./value.js";

/** `collection[key]`, which is also `collection.key`. */
export function elementOf(collection: Value, key: Value): Value {
  if (collection instanceof Mapping) {
    const name = asString(key);
    const found = collection.entries.get(name);
    if (found !== undefined) return found;
    throw new Fault(`There is no ${quote(name)} here.`, { name, among: collection.entries.keys() });
  }
  if (!(collection instanceof Sequence) || collection.kind === "set") {
    throw new Fault(`Cannot look up ${describeValue(key)} in ${describeValue(collection)}.`);
  }
  const index = asInteger(key);
  const found = collection.items[index];
  if (found !== undefined) return found;
  throw new Fault(
    `Index ${index} is out of range for a ${collection.kind} of length ${collection.items.length}.`,
  );
}
