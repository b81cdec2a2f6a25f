// From untrusted JSON to a record as written. It is as lenient as people and Go are: keys match in any
// case, numbers may come in quotes, and null means unset. An unknown key with a value is a problem.
import {
  closest,
  type Dictionary,
  formatDuration,
  isDictionary,
  mapValues,
  nanos,
  parseDuration,
  quote,
  setEntry,
} from "@drover/base";
import * as z from "zod/mini";
import type { Block, FieldEntry, Written } from "./block.js";
import type { Range, Shape } from "./field.js";
import type { Path, Problem } from "./problem.js";
import { isZero } from "./values.js";

const DEEPEST_FREE_FORM = 32;

export type Reading<T> =
  | { readonly written: T; readonly problems?: undefined }
  | { readonly problems: readonly Problem[] };

/** Makes a block's reader. Its schema is built on first use, which most commands never reach. */
export function reader<B extends Block>(block: B): (json: unknown) => Reading<Written<B>> {
  let schema: z.ZodMiniType | undefined;
  return (json) => {
    const result = (schema ??= blockSchema(block, block.name)).safeParse(json);
    if (result.success) return { written: result.data as Written<B> };
    return { problems: result.error.issues.flatMap(problemsOf) };
  };
}

/** zod has one issue for all of an object's unknown keys; its message has a line for each. */
function problemsOf(issue: z.core.$ZodIssue): Problem[] {
  const path = issue.path as Path;
  if (issue.code !== "unrecognized_keys") return [{ path, message: issue.message }];
  return issue.message.split("\n").map((message, i) => ({ path: [...path, issue.keys[i] ?? ""], message }));
}

function blockSchema(block: Block, name: string): z.ZodMiniType {
  const keys = block.entries.map(({ key }) => key);
  const spellings = new Map(keys.flatMap((key) => [[key, key] as const, [key.toLowerCase(), key] as const]));
  const normalise = (json: unknown): unknown => {
    if (!isDictionary(json)) return json;
    const result: Record<string, unknown> = {};
    for (const written of Object.keys(json)) {
      const value = json[written];
      const key = spellings.get(written) ?? spellings.get(written.toLowerCase());
      // Newer tools send fields we have never heard of; while those are empty, nothing is lost.
      if (key === undefined ? !isZero(value) : value !== null && value !== "")
        setEntry(result, key ?? written, value);
    }
    return result;
  };
  const unknownKey = (key: string): string => {
    const meant = closest(key, keys);
    return `There is no field ${quote(key)}.${meant ? ` Did you mean ${quote(meant)}?` : ""}`;
  };
  const fields = Object.fromEntries(
    block.entries.map((entry) => [entry.key, z.optional(fieldSchema(entry))]),
  );
  const object = z.strictObject(fields, {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? issue.keys.map(unknownKey).join("\n")
        : `${name} must be an object.`,
  });
  return lenient(normalise, object);
}

function fieldSchema({ shape, hclName, key, fate }: FieldEntry): z.ZodMiniType {
  return fate === "server-owned" ? z.unknown() : shapeSchema(shape, hclName || key);
}

function shapeSchema(shape: Shape, name: string): z.ZodMiniType {
  const mustBe = (what: string): { error: (issue: { input?: unknown }) => string } => ({
    error: ({ input }) => `${name} must be ${what}, not ${shown(input)}.`,
  });
  switch (shape.kind) {
    case "string": {
      const { choices } = shape;
      return lenient(
        asText,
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
      const error = ({ input }: { input?: unknown }): string =>
        `${name} must be ${bounds(shape, show)}, not ${show(input)}.`;
      return lenient(
        asDuration,
        z.number(mustBe('a duration such as "30s"')).check(...within(shape, { error })),
      );
    }
    case "bool":
      return lenient(asBool, z.boolean(mustBe("true or false")));
    case "strings":
      return z.array(lenient(asText, z.string(mustBe("a list of text"))), mustBe("a list"));
    // Not `z.record`, which drops a key named `__proto__`.
    case "stringMap":
      return lenient(
        (json) => (isDictionary(json) ? mapValues(json, asText) : json),
        z.custom(isTextMap, mustBe("a map of text")),
      );
    case "freeForm":
      return z.custom(
        (json) => isDictionary(json) && isShallow(json, DEEPEST_FREE_FORM),
        mustBe(`an object at most ${DEEPEST_FREE_FORM} deep`),
      );
    case "opaque":
      return z.unknown();
    case "one":
      return blockSchema(shape.block, name);
    case "many":
      return z.array(blockSchema(shape.block, name), mustBe("a list"));
  }
}

function lenient(convert: (json: unknown) => unknown, schema: z.ZodMiniType): z.ZodMiniType {
  return z.pipe(z.transform(convert), schema);
}

function within(
  { min, max }: Range,
  message: { error: (issue: { input?: unknown }) => string },
): z.core.$ZodCheck<number>[] {
  return [
    ...(min === undefined ? [] : [z.gte(min, message)]),
    ...(max === undefined ? [] : [z.lte(max, message)]),
  ];
}

function bounds({ min, max }: Range, show: (bound: unknown) => string): string {
  if (max === undefined) return `at least ${show(min)}`;
  return min === undefined ? `at most ${show(max)}` : `between [${show(min)}, ${show(max)}]`;
}

const asText = (json: unknown): unknown =>
  typeof json === "number" || typeof json === "boolean" ? String(json) : json;
const asNumber = (json: unknown): unknown =>
  typeof json === "string" && /^\s*[+-]?\d+(\.\d+)?\s*$/.test(json) ? Number(json) : json;
const asDuration = (json: unknown): unknown =>
  typeof json === "string" ? (parseDuration(json.trim()) ?? json) : json;

function asBool(json: unknown): unknown {
  if (typeof json !== "string") return json;
  return /^(true|t|1)$/i.test(json) ? true : /^(false|f|0)$/i.test(json) ? false : json;
}

function isTextMap(json: unknown): json is Dictionary<string> {
  return isDictionary(json) && Object.values(json).every((value) => typeof value === "string");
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
