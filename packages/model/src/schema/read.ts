// From untrusted JSON to a record as written. It is as lenient as people and Go are: keys match in any
// case, numbers may come in quotes, and null means unset. An unknown key with a value is a problem.
import {
  closest,
  type Dictionary,
  DURATION_LIMIT,
  formatDuration,
  isDictionary,
  mapValues,
  nanos,
  parseDuration,
  quote,
} from "@drover/base";
import * as z from "zod/mini";
import type { Block, FieldEntry, Written } from "./block.js";
import { parseByteSize } from "./byte-size.js";
import type { Range, Shape } from "./field.js";
import type { Problem } from "./problem.js";
import { isZero } from "./values.js";

const DEEPEST_FREE_FORM = 32;
// Reading holds up the thread, so its work is bounded.
const MOST_BLOCKS = 10_000;
const MOST_PROBLEMS = 20;
const NOT_EXPANDED =
  "dynamic is not expanded in a block of free form, as in Nomad. Assign a list: mount = [for x in ... : { ... }].";

export type Reading<T> =
  | { readonly written: T; readonly problems?: undefined }
  | { readonly problems: readonly Problem[] };

/** Gives the value as read, or adds to the walk's problems. */
type Read = (json: unknown, walk: Walk) => unknown;

interface Wording {
  readonly error: (issue: { input?: unknown }) => string;
}

interface Walk {
  /** Of the value being read. */
  readonly path: (string | number)[];
  readonly problems: Problem[];
  blocks: number;
}

/** Makes a block's reader. It is built on first use, which most commands never reach. */
export function reader<B extends Block>(block: B): (json: unknown) => Reading<Written<B>> {
  let read: Read | undefined;
  return (json) => {
    const walk: Walk = { path: [], problems: [], blocks: 0 };
    const written = (read ??= blockReader(block, block.name))(json, walk) as Written<B>;
    return walk.problems.length === 0 ? { written } : { problems: walk.problems };
  };
}

/** It visits the keys that were written. zod's objects visit every field, and a job has few of its many. */
function blockReader(block: Block, name: string): Read {
  const keys = block.entries.map(({ key }) => key);
  const fields = new Map(
    block.entries.flatMap((entry) => {
      const field = { key: entry.key, read: fieldReader(entry), keepsEmpty: entry.keepsEmpty };
      return [[entry.key, field] as const, [entry.key.toLowerCase(), field] as const];
    }),
  );
  return (json, walk) => {
    if (!isDictionary(json)) return complain(walk, `${name} must be an object.`);
    if (++walk.blocks > MOST_BLOCKS)
      return complain(walk, `There can be at most ${MOST_BLOCKS} blocks in all.`);
    const record: Record<string, unknown> = {};
    for (const written of Object.keys(json)) {
      if (isOver(walk)) break;
      const value = json[written];
      const field = fields.get(written) ?? fields.get(written.toLowerCase());
      // Newer tools send fields we have never heard of; while those are empty, nothing is lost.
      if (
        field ? value === null || value === undefined || (value === "" && !field.keepsEmpty) : isZero(value)
      )
        continue;
      walk.path.push(field?.key ?? written);
      if (field) record[field.key] = field.read(value, walk);
      else complain(walk, unknownKey(written, keys));
      walk.path.pop();
    }
    return record;
  };
}

function unknownKey(key: string, known: readonly string[]): string {
  const meant = closest(key, known);
  return `There is no field ${quote(key)}.${meant ? ` Did you mean ${quote(meant)}?` : ""}`;
}

function fieldReader({ shape, hclName, key, fate }: FieldEntry): Read {
  return fate === "server-owned" ? asIs : shapeReader(shape, hclName || key);
}

function shapeReader(shape: Shape, name: string): Read {
  const mustBe = (what: string): Wording => ({
    error: ({ input }) => `${name} must be ${what}, not ${shown(input)}.`,
  });
  switch (shape.kind) {
    case "string": {
      const { choices, isCaseless } = shape;
      return lenient(
        isCaseless ? asLowerCase : asText,
        choices
          ? z.enum(choices, mustBe(`one of ${choices.map(quote).join(", ")}`))
          : z.string(mustBe("text")),
      );
    }
    case "int":
      return lenient(
        asNumber,
        z.int(mustBe("a whole number")).check(...within(shape, mustBe(bounds(shape, String)))),
      );
    case "number":
      return lenient(
        asNumber,
        z.number(mustBe("a number")).check(...within(shape, mustBe(bounds(shape, String)))),
      );
    case "duration": {
      const show = (count: unknown): string => formatDuration(nanos(Number(count)));
      const error: Wording["error"] = ({ input }) =>
        `${name} must be ${bounds(shape, show)}, not ${show(input)}.`;
      const inRange = [...within(shape, { error }), z.lt(DURATION_LIMIT, mustBe("less than 292 years"))];
      return lenient(asDuration, z.number(mustBe('a duration such as "30s"')).check(...inRange));
    }
    case "bool":
      return lenient(asBool, z.boolean(mustBe("true or false")));
    case "byteSize": {
      const wording = mustBe('a size such as "10GiB"');
      return lenient(asByteSize, z.int(wording).check(z.gte(0, wording)));
    }
    case "strings": {
      const whole = shape.isSecret ? { error: () => `${name} must be a list.` } : mustBe("a list");
      return listOf(lenient(asText, z.string(mustBe("a list of text"))), whole);
    }
    // Not `z.record`, which drops a key named `__proto__`.
    case "stringMap":
      if (shape.isVerbatim) return verbatimMap(name);
      return lenient(
        (json) => (isDictionary(json) ? mapValues(json, asText) : json),
        z.custom(isTextMap, mustBe("a map of text")),
      );
    case "listMap":
      return lenient(
        (json) => (isDictionary(json) ? mapValues(json, (items) => [items ?? []].flat().map(asText)) : json),
        z.custom(isListMap, mustBe("a map of lists of text")),
      );
    case "freeForm": {
      const isAcceptable = (json: unknown): boolean =>
        isDictionary(json) && isShallow(json, DEEPEST_FREE_FORM);
      const shallow = z.custom(isAcceptable, mustBe(`an object at most ${DEEPEST_FREE_FORM} deep`));
      return lenient(asIs, shallow.check(z.refine((json) => !holdsDynamic(json), { error: NOT_EXPANDED })));
    }
    case "opaque":
      return asIs;
    case "one":
      return blockReader(shape.block, name);
    case "many":
      return atMost(shape.most, shape.block, listOf(blockReader(shape.block, name), mustBe("a list")));
    case "named":
      return byLabel(shape.block, blockReader(shape.block, name), mustBe("an object"));
  }
}

/** An item's key is its label, whatever it says itself. */
function byLabel({ labelKey = "" }: Block, readItem: Read, { error }: Wording): Read {
  return (json, walk) => {
    if (!isDictionary(json)) return complain(walk, error({ input: json }));
    return mapValues(json, (item, label) => {
      if (isOver(walk)) return undefined;
      walk.path.push(label);
      const value = readItem(item, walk) as Dictionary<unknown> | undefined;
      walk.path.pop();
      return { ...value, [labelKey]: label };
    });
  };
}

function lenient(convert: (json: unknown) => unknown, schema: z.ZodMiniType): Read {
  return (json, walk) => {
    const { data, error } = schema.safeParse(convert(json));
    return error ? complain(walk, error.issues[0]?.message ?? "") : data;
  };
}

function atMost(most: number | undefined, { name }: Block, read: Read): Read {
  if (most === undefined) return read;
  return (json, walk) =>
    Array.isArray(json) && json.length > most
      ? complain(walk, `There are ${json.length} ${name} blocks; the limit is ${most}.`)
      : read(json, walk);
}

function listOf(readItem: Read, { error }: Wording): Read {
  return (json, walk) => {
    if (!Array.isArray(json)) return complain(walk, error({ input: json }));
    return json.map((item, position) => {
      if (isOver(walk)) return undefined;
      walk.path.push(position);
      const value = readItem(item, walk);
      walk.path.pop();
      return value;
    });
  };
}

/** Its values may be secrets, so none is shown. */
function verbatimMap(name: string): Read {
  return (json, walk) => {
    if (!isDictionary(json)) return complain(walk, `${name} must be a map of text.`);
    const odd = Object.keys(json).find((key) => typeof json[key] !== "string");
    return odd === undefined
      ? json
      : complain(walk, `The value of ${shown(odd)} must be text: put it in quotes.`);
  };
}

function isOver({ problems, blocks }: Walk): boolean {
  return problems.length >= MOST_PROBLEMS || blocks > MOST_BLOCKS;
}

function complain({ path, problems }: Walk, message: string): undefined {
  problems.push({ path: [...path], message });
}

function within({ min, max }: Range, message: Wording): z.core.$ZodCheck<number>[] {
  return [
    ...(min === undefined ? [] : [z.gte(min, message)]),
    ...(max === undefined ? [] : [z.lte(max, message)]),
  ];
}

function bounds({ min, max }: Range, show: (bound: unknown) => string): string {
  if (max === undefined) return `at least ${show(min)}`;
  return min === undefined ? `at most ${show(max)}` : `between [${show(min)}, ${show(max)}]`;
}

const asIs = (json: unknown): unknown => json;
const asText = (json: unknown): unknown =>
  typeof json === "number" || typeof json === "boolean" ? String(json) : json;
const asLowerCase = (json: unknown): unknown => (typeof json === "string" ? json.toLowerCase() : json);
const asNumber = (json: unknown): unknown =>
  typeof json === "string" && /^\s*[+-]?\d+(\.\d+)?\s*$/.test(json) ? Number(json) : json;
const asDuration = (json: unknown): unknown =>
  typeof json === "string" ? (parseDuration(json.trim()) ?? json) : json;

const asByteSize = (json: unknown): unknown =>
  typeof json === "string" ? (parseByteSize(json.trim()) ?? json) : json;

function asBool(json: unknown): unknown {
  if (typeof json !== "string") return json;
  return /^(true|t|1)$/i.test(json) ? true : /^(false|f|0)$/i.test(json) ? false : json;
}

function isTextMap(json: unknown): json is Dictionary<string> {
  return isDictionary(json) && Object.values(json).every((value) => typeof value === "string");
}

function isListMap(json: unknown): boolean {
  return (
    isDictionary(json) &&
    Object.values(json)
      .flat()
      .every((item) => typeof item === "string")
  );
}

function isShallow(json: unknown, depth: number): boolean {
  if (typeof json !== "object" || json === null) return true;
  return depth > 0 && Object.values(json).every((value) => isShallow(value, depth - 1));
}

function shown(json: unknown): string {
  if (Array.isArray(json)) return "a list";
  if (isDictionary(json)) return "this object";
  return typeof json === "string" ? quote(json.slice(0, 60)) : JSON.stringify(json ?? null);
}

/** Whether a `dynamic` block, with its label and its `for_each`, has been taken for plain settings. */
function holdsDynamic(json: unknown): boolean {
  const inside = (value: unknown): unknown[] =>
    [value].flat().flatMap((one) => (isDictionary(one) ? Object.values(one) : []));
  if (Array.isArray(json)) return json.some(holdsDynamic);
  if (!isDictionary(json)) return false;
  const blocks = inside(json["dynamic"]).flat();
  return (
    blocks.some((one) => isDictionary(one) && "for_each" in one) || Object.values(json).some(holdsDynamic)
  );
}
