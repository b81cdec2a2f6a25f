// Regular expressions in RE2's syntax, which match in linear time.
import { compilePattern, messageOf, type Pattern } from "@drover/base";
import { Fault } from "../fault.js";
import { asString } from "../values/coerce.js";
import { checkWeight, type Value } from "../values/value.js";
import { fixed, type Functions } from "./define.js";

export const regexFunctions: Functions = {
  regex_replace: fixed([asString, asPattern, asString], replaceAll),
};

export function asPattern(value: Value): Pattern {
  const pattern = asString(value);
  try {
    return compilePattern(pattern);
  } catch (error) {
    throw new Fault(`This is not a valid pattern: it ${messageOf(error)}.`);
  }
}

function replaceAll(text: string, pattern: Pattern, template: string): string {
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
