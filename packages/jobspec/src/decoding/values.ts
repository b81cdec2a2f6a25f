// The values of fields that have no schema inside them: scalars, lists, maps and free-form settings.
import { type Duration, groupBy, isDictionary, mapValues, nanos, parseDuration } from "@drover/base";
import {
  asBool,
  asEntries,
  asInteger,
  asNumber,
  asString,
  asStrings,
  type Attribute,
  evaluateAs,
  mismatch,
  type Problems,
  Rational,
  type Scope,
  type ScopedBlock,
  Sequence,
  toPlain,
  type Value,
} from "@drover/hcl";
import type { Shape } from "@drover/model";
import { contentsOf } from "./contents.js";
import { type Placed, placedList, placedRecord, placeOf } from "./place.js";

type Reader = (value: Value) => unknown;

export type Readers = Record<Exclude<Shape["kind"], "one" | "many" | "named"> | "texts", Reader>;

export const readers: Readers = {
  string: asString,
  texts: asTexts,
  int: asInteger,
  number: (value) => asNumber(value).toNumber(),
  duration: asDuration,
  byteSize: asString,
  bool: asSwitch,
  strings: asStrings,
  stringMap: (value) => mapValues(Object.fromEntries(asEntries(value)), asString),
  listMap: (value) => mapValues(Object.fromEntries(asEntries(value)), asTexts),
  freeForm: (value) => mapValues(Object.fromEntries(asEntries(value)), asSetting),
  opaque: toPlain,
};

export const weakReaders: Readers = {
  ...readers,
  string: asWeakText,
  strings: (value) => (value instanceof Sequence ? value.items : [value]).map(asWeakText),
};

/** Undefined if it is null, which leaves a field unset, or if it is wrong. */
export function readAttribute(
  { value: expression, span }: Attribute,
  scope: Scope,
  read: Reader,
  problems: Problems,
): Placed | undefined {
  const value = problems.attempt(() =>
    evaluateAs(expression, scope, (result) => (result === null ? undefined : read(result))),
  );
  return value === undefined ? undefined : { value, place: placeOf(expression, span) };
}

export function readTextMap(read: Reader, scoped: ScopedBlock, problems: Problems): Placed {
  const { span, scope, attributes, blocks } = contentsOf(scoped, problems);
  for (const { block } of blocks)
    problems.add(block.span, `${scoped.block.type} holds only text values, not blocks.`);
  return placedRecord(span, readAttributes(attributes, scope, read, problems));
}

/**
 * As in Nomad, the blocks of one type become a list of maps, and so does a map that is a setting itself. `dynamic` is
 * a block like any other.
 */
export function readFreeForm({ block: { span, body }, scope }: ScopedBlock, problems: Problems): Placed {
  const { attributes } = body;
  const blocks = body.blocks.map((block) => ({ block, scope }));
  const fields = readAttributes(attributes, scope, asSetting, problems);
  for (const [type, group] of groupBy(blocks, ({ block }) => block.type)) {
    const items = group.map((inner) => underLabels(inner, readFreeForm(inner, problems)));
    const first = items[0]?.place.span ?? span;
    if (fields.has(type)) problems.add(first, `${type} is both an attribute and a block.`);
    fields.set(type, placedList(first, items));
  }
  return placedRecord(span, fields);
}

function underLabels({ block: { labels, span } }: ScopedBlock, settings: Placed): Placed {
  return labels.reduceRight(
    (inner, label) => placedRecord(span, new Map([[label, placedList(span, [inner])]])),
    settings,
  );
}

function readAttributes(
  attributes: readonly Attribute[],
  scope: Scope,
  read: Reader,
  problems: Problems,
): Map<string, Placed> {
  const fields = new Map<string, Placed>();
  for (const attribute of attributes) {
    const placed = readAttribute(attribute, scope, read, problems);
    if (!placed) continue;
    // Only HCL1 can repeat a name.
    const earlier = fields.get(attribute.name)?.value;
    const isContinued = Array.isArray(earlier) && Array.isArray(placed.value);
    fields.set(attribute.name, isContinued ? { ...placed, value: earlier.concat(placed.value) } : placed);
  }
  return fields;
}

/** One text stands for a list of one. */
function asTexts(value: Value): readonly string[] {
  return typeof value === "string" ? [value] : asStrings(value);
}

function asWeakText(value: Value): string {
  return typeof value === "boolean" ? String(Number(value)) : asString(value);
}

function asSetting(value: Value): unknown {
  const plain = toPlain(value);
  return isDictionary(plain) ? [plain] : plain;
}

/** HCL1 also takes 1, 0 and "True". */
function asSwitch(value: Value): boolean {
  const isSpelled = typeof value === "string" || value instanceof Rational;
  return asBool(isSpelled ? String(value).toLowerCase() : value);
}

/** A bare number is nanoseconds. */
function asDuration(value: Value): Duration {
  if (value instanceof Rational) return nanos(asInteger(value));
  const duration = typeof value === "string" ? parseDuration(value.trim()) : undefined;
  if (duration === undefined) throw mismatch('a duration such as "30s" or "1h30m"', value);
  return duration;
}
