// Regular expressions in RE2's syntax, which match in linear time.
import { createRequire } from "node:module";
import { messageOf } from "@drover/base";
import type * as Re2 from "re2js";
import { Fault } from "../fault.js";
import { asString } from "../values/coerce.js";
import { checkWeight, type Value } from "../values/value.js";
import { fixed, type Functions } from "./define.js";

export const regexFunctions: Functions = {
  regex_replace: fixed([asString, asPattern, asString], replaceAll),
};

export function asPattern(value: Value): Re2.RE2JS {
  const pattern = asString(value);
  // Evaluation is synchronous and most files match nothing, so the engine is required at first use.
  const { RE2JS } = createRequire(import.meta.url)("re2js") as typeof Re2;
  try {
    return RE2JS.compile(pattern);
  } catch (error) {
    throw new Fault(`This is not a valid pattern: ${messageOf(error)}`);
  }
}

function replaceAll(text: string, pattern: Re2.RE2JS, template: string): string {
  const matcher = pattern.matcher(text);
  const named = new Map(Object.entries(pattern.namedGroups()));
  let result = "";
  let copied: number | undefined;
  const expand = (_: string, bare?: string, braced?: string): string => {
    const name = bare ?? braced;
    if (name === undefined) return "$";
    const group = /^\d+$/.test(name) ? Number(name) : (named.get(name) ?? Infinity);
    const captured = (group <= pattern.groupCount() ? matcher.group(group) : null) ?? "";
    checkWeight(captured.length * template.length);
    return captured;
  };
  while (matcher.find()) {
    // As in Go, an empty match right after another match is not one.
    if (matcher.end() === copied) continue;
    result += text.slice(copied, matcher.start()) + template.replace(/\$(?:\$|(\w+)|\{(\w+)\})/g, expand);
    copied = matcher.end();
    checkWeight(result.length);
  }
  return result + text.slice(copied);
}
