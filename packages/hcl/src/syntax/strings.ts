// The literal text of quoted strings and heredocs: escapes, and where each ends.
import { quote } from "@drover/base";
import { fail } from "../problems.js";
import type { Cursor } from "./cursor.js";

const ESCAPES = new Map(Object.entries({ n: "\n", r: "\r", t: "\t", '"': '"', "\\": "\\" }));

export function atSequence(cursor: Cursor): boolean {
  return cursor.isAt("${") || cursor.isAt("%{");
}

/** Reads up to the closing quote, or the next `${` or `%{`. */
export function quotedText(cursor: Cursor, opened: number): string {
  let text = "";
  for (;;) {
    text += cursor.matchText(/[^"\\$%\n]+/y);
    if (cursor.isAt('"') || atSequence(cursor)) return text;
    text += cursor.isAt("\\") ? escape(cursor) : (sigil(cursor) ?? unclosed(cursor, opened));
  }
}

/** Reads through the end of the line, or up to the next `${` or `%{`. A backslash means nothing here. */
export function heredocText(cursor: Cursor): string {
  let text = "";
  for (;;) {
    text += cursor.matchText(/[^$%\n]+/y);
    const next = atSequence(cursor) ? undefined : sigil(cursor);
    if (next === undefined) return text + (cursor.match(/\n/y) ?? "");
    text += next;
  }
}

/** Reads a whole quoted string in which `${` and `%{` are ordinary text. */
export function plainString(cursor: Cursor): string {
  const opened = cursor.mark();
  cursor.advance(1);
  let text = "";
  for (;;) {
    text += cursor.matchText(/[^"\\\n]+/y);
    if (cursor.match(/"/y)) return text;
    text += cursor.isAt("\\") ? escape(cursor) : unclosed(cursor, opened);
  }
}

/** Reads a whole quoted string of HCL1. It has Go's escapes, but keeps `${...}` as it is, with any quotes in it. */
export function legacyString(cursor: Cursor): string {
  const opened = cursor.mark();
  cursor.advance(1);
  let text = "";
  for (;;) {
    text += cursor.matchText(/[^"\\\n$]+/y);
    if (cursor.match(/"/y)) return text;
    if (cursor.isAt("$")) text += cursor.matchText(/\$(?:\{[^{}]*(?:\{[^{}]*\}[^{}]*){0,64}\})?/y);
    else text += cursor.isAt("\\") ? (goEscape(cursor) ?? escape(cursor)) : unclosed(cursor, opened);
  }
}

function goEscape(cursor: Cursor): string | undefined {
  const body = cursor.match(/\\(?:[abfv]|x[0-7][\da-fA-F]|[01][0-7]{2})/y)?.slice(1);
  if (body === undefined) return undefined;
  if (body.length === 1) return "\x07\b\f\v".charAt("abfv".indexOf(body));
  return String.fromCharCode(Number(body.startsWith("x") ? `0${body}` : `0o${body}`));
}

export interface Heredoc {
  readonly indented: boolean;
  /** At the start of a line, reads it if it is the closing marker. */
  ends(): boolean;
}

export function openHeredoc(cursor: Cursor): Heredoc {
  const opened = cursor.offset;
  const indented = cursor.match(/<<-?/y) === "<<-";
  const marker = cursor.match(/[\p{ID_Continue}-]+/uy) ?? cursor.unexpected("a name after <<, such as EOF");
  const span = cursor.spanFrom(opened);
  if (!cursor.match(/[ \t]*\n/y)) fail(span, "A heredoc's text starts on the line after its marker.");
  const closing = new RegExp(`[^\\S\\n]*${marker}[^\\S\\n]*(?=\\n|$)`, "y");
  return {
    indented,
    ends() {
      if (cursor.offset >= cursor.text.length) {
        fail(span, "This heredoc is never closed.", `End it with ${quote(marker)} on a line of its own.`);
      }
      return cursor.text[cursor.offset - 1] === "\n" && cursor.match(closing) !== undefined;
    },
  };
}

/** A lone `$` or `%`, or the escapes `$${` and `%%{`. */
function sigil(cursor: Cursor): string | undefined {
  return cursor.match(/\$\$\{|%%\{/y)?.slice(1) ?? cursor.match(/[$%]/y);
}

function escape(cursor: Cursor): string {
  const start = cursor.offset;
  const body = (cursor.match(/\\(?:u[\da-fA-F]{4}|U[\da-fA-F]{8}|.?)/uy) ?? "").slice(1);
  const code = Number.parseInt(body.slice(1), 16);
  if (code <= 0x10ffff && (code < 0xd800 || code > 0xdfff)) return String.fromCodePoint(code);
  const hint = 'Write \\\\ for a backslash. The escapes are \\n, \\r, \\t, \\", \\uNNNN and \\UNNNNNNNN.';
  return ESCAPES.get(body) ?? fail(cursor.spanFrom(start), `\\${body} is not an escape sequence.`, hint);
}

function unclosed(cursor: Cursor, opened: number): never {
  const hint = "For text of several lines, use a heredoc: <<EOF.";
  fail(cursor.spanAt(opened), "This string is not closed on its line.", hint);
}
