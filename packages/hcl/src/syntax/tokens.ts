// A file as lines of tokens, for laying it out. A string or a heredoc is one token, whatever is in it.
import type { Source } from "../source.js";
import { Cursor } from "./cursor.js";
import { grammar } from "./expression.js";
import { heredocTemplate, quotedTemplate } from "./template.js";

export interface Token {
  readonly kind: "word" | "value" | "sign" | "comment";
  readonly text: string;
}

const PATTERNS = [
  ["comment", /(?:#|\/\/)[^\n]*|\/\*[^]*?\*\//y],
  ["word", /[\p{ID_Start}_][\p{ID_Continue}-]*/uy],
  ["value", /\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/y],
  ["sign", /\.\.\.|[=!<>]=|=>|&&|\|\||./suy],
] as const;

/** The source must have been parsed without a mistake. */
export function linesOf(source: Source): Token[][] {
  const cursor = new Cursor(source);
  const lines: Token[][] = [[]];
  for (cursor.match(/[ \t]+/y); cursor.offset < source.text.length; cursor.match(/[ \t]+/y)) {
    if (cursor.match(/\n/y)) lines.push([]);
    else lines.at(-1)?.push(tokenAt(cursor));
  }
  return lines;
}

function tokenAt(cursor: Cursor): Token {
  const start = cursor.offset;
  const template = cursor.isAt('"') ? quotedTemplate : cursor.isAt("<<") && heredocTemplate;
  if (template) template(cursor, grammar);
  const kind = template ? "value" : (PATTERNS.find(([, pattern]) => cursor.match(pattern))?.[0] ?? "sign");
  return { kind, text: cursor.text.slice(start, cursor.offset) };
}
