// The difference between two records, in the shape that `job plan` shows.
import { compareText, type Dictionary, groupBy, isDictionary } from "@drover/base";
import type { Block, FieldEntry, Infer } from "./block.js";

type Row = Dictionary<unknown>;

export type DiffType = "None" | "Added" | "Deleted" | "Edited";

export interface FieldDiff {
  readonly Type: DiffType;
  readonly Name: string;
  readonly Old: string;
  readonly New: string;
  readonly Annotations: readonly string[];
}

export interface ObjectDiff {
  readonly Type: DiffType;
  readonly Name: string;
  readonly Fields: readonly FieldDiff[];
  readonly Objects: readonly ObjectDiff[];
}

export const isChanged = ({ Type }: { readonly Type: DiffType }): boolean => Type !== "None";

/** Null stands for a record that is not there. Unchanged fields are kept as context; unchanged blocks are not. */
export function diff<B extends Block>(
  block: B,
  name: string,
  before: Infer<B> | null,
  after: Infer<B> | null,
): ObjectDiff {
  const fields: FieldDiff[] = [];
  const objects: ObjectDiff[] = [];
  for (const entry of block.entries) {
    if (entry.diffName === false || entry.isDropped) continue;
    const [was, is] = [
      (before as Row | null)?.[entry.key] ?? null,
      (after as Row | null)?.[entry.key] ?? null,
    ];
    const nested = nestedDiffs(entry, was, is);
    if (nested) objects.push(...nested.filter(isChanged));
    else fields.push(...fieldDiffs(flatten(entry.key, was), flatten(entry.key, is)));
  }
  return objectDiff(name, before, after, fields, objects);
}

/** Pairs old items with new ones of the same key, in order of key. */
export function pairUp<T>(
  before: readonly T[],
  after: readonly T[],
  keyOf: (item: T) => string,
): [key: string, before: T | null, after: T | null][] {
  const [was, is] = [before, after].map((items) => new Map(items.map((item) => [keyOf(item), item]))) as [
    Map<string, T>,
    Map<string, T>,
  ];
  return [...new Set([...was.keys(), ...is.keys()])]
    .sort()
    .map((key) => [key, was.get(key) ?? null, is.get(key) ?? null]);
}

export function diffType(before: unknown, after: unknown, changed: boolean): DiffType {
  if (before === null) return after === null ? "None" : "Added";
  return after === null ? "Deleted" : changed ? "Edited" : "None";
}

/** Undefined for a field that shows as plain fields instead. */
function nestedDiffs(
  { key, diffName, shape, pairingKey }: FieldEntry,
  was: unknown,
  is: unknown,
): ObjectDiff[] | undefined {
  const name = diffName || key;
  switch (shape.kind) {
    case "one":
      return [diff(shape.block, name, was as Row | null, is as Row | null)];
    case "many":
    case "named": {
      const { labelKey } = shape.block;
      const keyOf = (item: Row): string => JSON.stringify(labelKey === undefined ? item : item[labelKey]);
      const [before, after] = [Object.values(was ?? []) as Row[], Object.values(is ?? []) as Row[]];
      if (pairingKey !== undefined) {
        const gone = numbered(unmatched(before, after), pairingKey);
        const come = numbered(unmatched(after, before), pairingKey);
        return pairUp(gone, come, ([id]) => id).map(([, a, b]) =>
          diff(shape.block, name, a?.[1] ?? null, b?.[1] ?? null),
        );
      }
      const holdsBlocks = shape.block.entries.some((entry) => "block" in entry.shape);
      // A lone block with blocks inside, such as a network, reads better as edited than as replaced.
      const lone = holdsBlocks && before.length <= 1 && after.length <= 1 && labelKey === undefined;
      const pairs = pairUp(before, after, lone ? () => "" : keyOf);
      return pairs.map(([, a, b]) => diff(shape.block, name, a, b));
    }
    case "strings": {
      const pairs = pairUp((was ?? []) as string[], (is ?? []) as string[], String);
      return [
        collectionDiff(
          name,
          pairs.map(([, a, b]) => fieldDiff(name, a, b)),
        ),
      ];
    }
    case "listMap":
    case "freeForm":
      return [collectionDiff(name, fieldDiffs(flatten("", was), flatten("", is)))];
    default:
      return undefined;
  }
}

/** Those that the others lack, so that an item which has only moved is not paired with a namesake. */
function unmatched(items: readonly Row[], others: readonly Row[]): Row[] {
  const spare = groupBy(others, (other) => JSON.stringify(other));
  return items.filter((item) => !spare.get(JSON.stringify(item))?.pop());
}

/** Tells apart, by their order, the items that agree in a field. */
function numbered(items: readonly Row[], key: string): (readonly [id: string, item: Row])[] {
  return [...groupBy(items, (item) => item[key] as string)].flatMap(([value, alike]) =>
    alike.map((item, i) => [`${value}\0${i}`, item] as const),
  );
}

function collectionDiff(name: string, fields: FieldDiff[]): ObjectDiff {
  const unless = (type: DiffType): true | null => (fields.every(({ Type }) => Type === type) ? null : true);
  return objectDiff(name, unless("Added"), unless("Deleted"), fields, []);
}

function objectDiff(
  Name: string,
  before: unknown,
  after: unknown,
  fields: FieldDiff[],
  Objects: ObjectDiff[],
): ObjectDiff {
  const Type = diffType(before, after, Objects.length > 0 || fields.some(isChanged));
  return { Type, Name, Fields: fields.sort((a, b) => compareText(a.Name, b.Name)), Objects };
}

function fieldDiffs(before: [string, string][], after: [string, string][]): FieldDiff[] {
  return pairUp(before, after, ([name]) => name).map(([name, was, is]) =>
    fieldDiff(name, was?.[1] ?? null, is?.[1] ?? null),
  );
}

function fieldDiff(Name: string, was: string | null, is: string | null): FieldDiff {
  return { Type: diffType(was, is, was !== is), Name, Old: was ?? "", New: is ?? "", Annotations: [] };
}

/** Names and texts of the scalars in a value, as in `args[0]` and `Env[PORT]`. An empty field has none. */
function flatten(name: string, value: unknown, isField = true): [string, string][] {
  if (value === null || value === undefined || (isField && value === "")) return [];
  if (!Array.isArray(value) && !isDictionary(value))
    return [[name, typeof value === "string" ? value : JSON.stringify(value)]];
  return Object.entries(value).flatMap(([key, item]) =>
    flatten(name === "" ? key : `${name}[${key}]`, item, false),
  );
}
