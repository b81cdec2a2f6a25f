// Type constraints, conversion to them, and the common type of several values.
import { quote } from "@drover/base";
import { Fault } from "../fault.js";
import { asBool, asEntries, asItems, asNumber, asString } from "./coerce.js";
import { Rational } from "./rational.js";
import { describeValue, Mapping, object, Sequence, tuple, type Value } from "./value.js";

export type Type =
  | { readonly kind: "any" | "string" | "number" | "bool" }
  | { readonly kind: "list" | "set" | "map"; readonly element: Type }
  | { readonly kind: "tuple"; readonly elements: readonly Type[] }
  | { readonly kind: "object"; readonly attributes: ReadonlyMap<string, AttributeType> };

export interface AttributeType {
  readonly type: Type;
  /** What stands in for an optional attribute that is absent. A required one has none. */
  readonly fallback?: Value;
}

/** Null converts to every type. `path` says where in a larger value this one is, for messages. */
export function convert(value: Value, type: Type, path = ""): Value {
  if (value === null) return null;
  const read = <T>(reader: (value: Value) => T): T => within(path, () => reader(value));
  switch (type.kind) {
    case "any":
      return value;
    case "string":
      return read(asString);
    case "number":
      return read(asNumber);
    case "bool":
      return read(asBool);
    case "list":
    case "set": {
      const items = read(asItems).map((item, index) => convert(item, type.element, `${path}[${index}]`));
      return new Sequence(type.kind, isOpen(type) ? read(() => unify(items)) : items);
    }
    case "map": {
      const entries = [...read(asEntries)];
      const items = entries.map(([key, item]) => convert(item, type.element, `${path}[${quote(key)}]`));
      return zip(
        "map",
        entries.map(([key]) => key),
        isOpen(type) ? read(() => unify(items)) : items,
      );
    }
    case "tuple": {
      const items = read(() => exactly(type.elements.length, asItems(value)));
      return tuple(
        type.elements.map((element, index) => convert(items[index] ?? null, element, `${path}[${index}]`)),
      );
    }
    case "object": {
      const entries = read(asEntries);
      return object(
        Array.from(type.attributes, ([name, attribute]) => {
          const item = read(() => attributeOf(entries, name, attribute));
          return [name, convert(item, attribute.type, `${path}.${name}`)];
        }),
      );
    }
  }
}

function within<T>(path: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof Fault && path !== "") error.message = `At ${path}: ${error.message}`;
    throw error;
  }
}

function exactly(count: number, items: readonly Value[]): readonly Value[] {
  if (items.length === count) return items;
  throw new Fault(`Expected ${count} elements, but found ${items.length}.`);
}

function attributeOf(entries: ReadonlyMap<string, Value>, name: string, { fallback }: AttributeType): Value {
  if (fallback === undefined && !entries.has(name))
    throw new Fault(`The attribute ${quote(name)} is required.`);
  return entries.get(name) ?? fallback ?? null;
}

/** Whether `any` occurs in a type, so that values of it may still differ in type. */
function isOpen(type: Type): boolean {
  if ("element" in type) return isOpen(type.element);
  if ("elements" in type) return type.elements.some(isOpen);
  if ("attributes" in type) return [...type.attributes.values()].some((attribute) => isOpen(attribute.type));
  return type.kind === "any";
}

/** Converts values to the one type that can hold them all: `1` and `"a"` become `"1"` and `"a"`. */
export function unify(values: readonly Value[]): readonly Value[] {
  const present = values.filter((value) => value !== null);
  if (present.length < 2) return values;
  const unified = unifyPresent(present).values();
  return values.map((value) => (value === null ? null : (unified.next().value ?? null)));
}

function unifyPresent(values: readonly Value[]): readonly Value[] {
  if (values.every((value) => value instanceof Sequence)) return unifySequences(values);
  if (values.every((value) => value instanceof Mapping)) return unifyMappings(values);
  const [first = null] = values;
  const other = values.find((value) => family(value) !== family(first));
  if (other === undefined) return values;
  const collection = values.some((value) => value instanceof Sequence || value instanceof Mapping);
  if (!collection && values.some((value) => typeof value === "string")) return values.map(asString);
  throw new Fault(
    `Expected values of one type, but found ${describeValue(first)} and ${describeValue(other)}.`,
  );
}

function family(value: Value): string {
  if (value instanceof Rational) return "number";
  return value instanceof Sequence ? "sequence" : typeof value;
}

function unifySequences(sequences: readonly Sequence[]): Value[] {
  const rows = sequences.map(({ items }) => items);
  if (sequences.every(({ kind, items }) => kind === "tuple" && items.length === rows[0]?.length)) {
    return unifyColumns(rows).map(tuple);
  }
  const kinds = new Set(sequences.map(({ kind }) => kind));
  const kind = kinds.has("set") && !kinds.has("list") ? "set" : "list";
  return unifyCells(rows).map((items) => new Sequence(kind, items));
}

function unifyMappings(mappings: readonly Mapping[]): Value[] {
  const keys = mappings.map(({ entries }) => [...entries.keys()]);
  const rows = mappings.map(({ entries }) => [...entries.values()]);
  const shapes = new Set(keys.map((names) => JSON.stringify(names)));
  const alike = shapes.size === 1 && mappings.every(({ kind }) => kind === "object");
  const unified = alike ? unifyColumns(rows) : unifyCells(rows);
  return unified.map((items, index) => zip(alike ? "object" : "map", keys[index] ?? [], items));
}

type Rows = readonly (readonly Value[])[];

/** Each position finds its own type. */
function unifyColumns(rows: Rows): Rows {
  const columns = (rows[0] ?? []).map((_, column) => unify(rows.map((row) => row[column] ?? null)));
  return rows.map((_, row) => columns.map((column) => column[row] ?? null));
}

/** Every element of every row takes one type. */
export function unifyCells(rows: Rows): Rows {
  const cells = unify(rows.flat());
  let taken = 0;
  return rows.map((row) => cells.slice(taken, (taken += row.length)));
}

export function zip(kind: Mapping["kind"], keys: readonly string[], items: readonly Value[]): Mapping {
  return new Mapping(
    kind,
    keys.map((key, index) => [key, items[index] ?? null]),
  );
}
