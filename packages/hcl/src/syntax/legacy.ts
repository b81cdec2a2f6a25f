// HCL1 and its JSON form, in which Nomad reads agent configuration. It has values but no expressions, a key
// may be quoted or repeated, and `a "b" {}`, `a { b {} }` and `a = { b = {} }` all say the same.
import { fail } from "../problems.js";
import type { Source } from "../source.js";
import { Cursor } from "./cursor.js";
import { number, tupleItems } from "./expression.js";
import { isJson, parseJson } from "./json.js";
import { legacyString, openHeredoc } from "./strings.js";
import type { Attribute, Block, Body, Expression, ExpressionOf, ObjectEntry } from "./tree.js";

const NAME = /[\p{ID_Start}_][\p{ID_Continue}.-]*/uy;

/** Every object becomes a block, and a label becomes one more block inside it. Repeats are all kept. */
export function parseLegacyBody(source: Source): Body {
  if (isJson(source)) return bodyOf((parseJson(source) as ExpressionOf<"object">).entries);
  const cursor = new Cursor(source);
  return bodyOf(cursor.nested(() => entries(cursor, () => cursor.peek() === ""), false));
}

function bodyOf(members: readonly ObjectEntry[]): Body {
  const attributes: Attribute[] = [];
  const blocks: Block[] = [];
  for (const { key, value: written } of members) {
    const { value: name, span } = key as ExpressionOf<"literal"> & { value: string };
    const items = written.kind === "tuple" && written.items.length > 0 ? written.items : [written];
    if (items.every((item) => item.kind === "object")) {
      for (const item of items) blocks.push({ type: name, labels: [], body: bodyOf(item.entries), span });
    } else attributes.push({ name, value: written, span });
  }
  return { attributes, blocks };
}

function entries(cursor: Cursor, ends: () => boolean): ObjectEntry[] {
  const found: ObjectEntry[] = [];
  while (!ends()) {
    const key = word(cursor) ?? cursor.unexpected("a setting or a block");
    found.push({ key, value: cursor.accept("=") ? value(cursor) : labelled(cursor) });
    cursor.accept(",");
  }
  return found;
}

function labelled(cursor: Cursor): Expression {
  const line = cursor.offset;
  if (cursor.peek() === "{") return value(cursor);
  // Otherwise a forgotten `=` would be blamed on the next line, whose key would pass for a label.
  const key = cursor.source.lineAt(line).end < cursor.offset ? undefined : word(cursor);
  if (!key) cursor.unexpected('"=" or "{"');
  return { kind: "object", entries: [{ key, value: cursor.nested(() => labelled(cursor)) }], span: key.span };
}

function word(cursor: Cursor): Expression | undefined {
  const start = cursor.mark();
  const text = cursor.isAt('"') ? legacyString(cursor) : cursor.match(NAME);
  return text === undefined ? undefined : { kind: "literal", value: text, span: cursor.spanFrom(start) };
}

function value(cursor: Cursor): Expression {
  const start = cursor.mark();
  if (cursor.accept("{")) {
    const members = cursor.nested(() => entries(cursor, () => cursor.closes("}", start)));
    return { kind: "object", entries: members, span: cursor.spanFrom(start) };
  }
  if (cursor.accept("[")) {
    const items = cursor.nested(() => tupleItems(cursor, start, value));
    return { kind: "tuple", items, span: cursor.spanFrom(start) };
  }
  const constant = textOrBool(cursor);
  return constant === undefined
    ? bareNumber(cursor)
    : { kind: "literal", value: constant, span: cursor.spanFrom(start) };
}

function textOrBool(cursor: Cursor): string | boolean | undefined {
  if (cursor.isAt('"')) return legacyString(cursor);
  if (cursor.isAt("<<")) return heredoc(cursor);
  return [true, false].find((bool) => cursor.keyword(String(bool)));
}

function bareNumber(cursor: Cursor): Expression {
  const found = number(cursor, /-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?/y);
  if (!found) cursor.unexpected("a value", 'Text goes in double quotes: "like this".');
  const { start } = found.span;
  if (cursor.match(/[\w.:]+/y))
    fail(cursor.spanFrom(start), "This is not a number.", 'Put it in quotes, as in "30s" or "10.0.0.1".');
  if (/^-?0\d/.test(cursor.text.slice(start, cursor.offset)))
    fail(found.span, "A leading zero is ambiguous: HCL1 takes it for octal.", "Remove the zero.");
  return found;
}

/** The indentation of the closing marker is part of the text. With `<<-`, it is taken off instead, if every line has it. */
function heredoc(cursor: Cursor): string {
  const opened = openHeredoc(cursor);
  const lines: string[] = [];
  let lastLine = cursor.offset;
  for (; !opened.ends(); lastLine = cursor.offset) lines.push(cursor.matchText(/[^\n]*\n?/y));
  const marker = cursor.text.slice(lastLine, cursor.offset);
  const indent = marker.slice(0, marker.length - marker.trimStart().length);
  if (!opened.indented) return lines.join("") + indent;
  const isShared = lines.every((line) => line.startsWith(indent));
  return lines.map((line) => (isShared ? line.slice(indent.length) : line)).join("");
}
