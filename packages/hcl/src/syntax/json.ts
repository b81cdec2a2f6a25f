// JSON, read into the same tree as HCL so that its mistakes have places too and its numbers stay exact.
import { fail } from "../problems.js";
import type { Source } from "../source.js";
import { Cursor } from "./cursor.js";
import { CONSTANTS, number } from "./expression.js";
import type { Expression, ObjectEntry } from "./tree.js";

/** Whether a file opens as a JSON object does, and as no HCL file can. */
export function isJson(source: Source): boolean {
  const cursor = new Cursor(source);
  cursor.skipNewlines();
  return cursor.isAt("{");
}

interface Leniency {
  /** People add them by hand, so only data that a program made is refused for one. */
  readonly trailingCommas: boolean;
}

/** Gives a tree of literals, tuples and objects. `${` in a string is ordinary text, and comments are skipped. */
export function parseJson(source: Source, allows: Leniency = { trailingCommas: true }): Expression {
  const cursor = new Cursor(source);
  return cursor.nested(() => {
    const result = value(cursor, allows);
    return cursor.peek() === "" ? result : cursor.unexpected("the end of the JSON");
  }, false);
}

function value(cursor: Cursor, allows: Leniency): Expression {
  const start = cursor.mark();
  if (cursor.isAt('"')) return string(cursor);
  if (cursor.accept("["))
    return { kind: "tuple", items: members(cursor, allows, "]", value), span: cursor.spanFrom(start) };
  if (cursor.accept("{"))
    return { kind: "object", entries: members(cursor, allows, "}", entry), span: cursor.spanFrom(start) };
  for (const [word, constant] of CONSTANTS) {
    if (cursor.keyword(word)) return { kind: "literal", value: constant, span: cursor.spanFrom(start) };
  }
  return number(cursor, /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y) ?? cursor.unexpected("a JSON value");
}

function members<T>(
  cursor: Cursor,
  allows: Leniency,
  closer: string,
  member: (cursor: Cursor, allows: Leniency) => T,
): T[] {
  const opened = cursor.offset - 1;
  const found: T[] = [];
  while (!cursor.closes(closer, opened)) {
    if (found.length > 0) {
      cursor.expect(",", `"," or "${closer}"`);
      if (allows.trailingCommas && cursor.accept(closer)) break;
    }
    found.push(cursor.nested(() => member(cursor, allows)));
  }
  return found;
}

function entry(cursor: Cursor, allows: Leniency): ObjectEntry {
  const key = cursor.peek() === '"' ? string(cursor) : cursor.unexpected("a key in double quotes");
  cursor.expect(":");
  return { key, value: value(cursor, allows) };
}

function string(cursor: Cursor): Expression {
  const start = cursor.offset;
  cursor.advance(1);
  do cursor.matchText(/[ !#-[\]-\uffff]+/y);
  while (cursor.match(/\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/y));
  if (cursor.isAt("\\")) fail(cursor.spanAt(cursor.offset, 2), "This is not an escape sequence of JSON.");
  if (!cursor.match(/"/y))
    fail(cursor.spanAt(start), "This string is not closed, or holds a raw control character.");
  const span = cursor.spanFrom(start);
  return { kind: "literal", value: JSON.parse(cursor.text.slice(start, span.end)) as string, span };
}
