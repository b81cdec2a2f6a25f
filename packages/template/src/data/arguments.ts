import type { Dictionary } from "@drover/base";
import { Fault } from "../errors.js";
import { type Bytes, toText } from "../values/bytes.js";

const LONGEST_ARGUMENT = 1024;

/** The sources of patterns that several functions' arguments share. */
export const TAGGED_NAME = String.raw`(?:(?<tag>[\w=:.-]+)\.)?(?<name>[\w-]+)`;

/** Reads an argument into the named parts of `pattern`. `usage` shows its form, for an error. */
export function partsOf(argument: Bytes, pattern: RegExp, usage: string): Dictionary<string | undefined> {
  const match = argument.length > LONGEST_ARGUMENT ? null : pattern.exec(toText(argument));
  if (!match) throw new Fault(`invalid format: expected ${usage}`);
  return match.groups ?? {};
}

/** `text` after its mark, or nothing if there is none. */
export function marked(mark: string, text: string | undefined): string {
  return text ? mark + text : "";
}
