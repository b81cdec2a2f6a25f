// A position in a source, with the lexical rules that every part of the parser shares. There is no
// separate token stream, because what is a token depends on whether a string or an expression is open.
import { quote } from "@drover/base";
import { MAX_DEPTH } from "../limits.js";
import { fail } from "../problems.js";
import type { Source, Span } from "../source.js";

const IDENTIFIER = /[\p{ID_Start}_][\p{ID_Continue}-]*/uy;
const BLANKS = /[ \t]*(?:(?:#|\/\/)[^\n]*)?/y;

const LOOKALIKES: readonly (readonly [RegExp, string])[] = [
  [/['‘’“”`]/, 'Strings go in straight double quotes: "like this".'],
  [/;/, "Put each attribute on a line of its own."],
  [/[\u00a0\u200b\ufeff]/, "It is invisible, and often comes from pasting. Retype the spaces here."],
];

export class Cursor {
  readonly source: Source;
  readonly text: string;
  offset = 0;
  looseBrace: Span | undefined;
  /** Where the last thing read ended, before any blanks that were skipped since. */
  #consumed = 0;
  #newlinesMatter = true;
  #depth = 0;

  constructor(source: Source) {
    this.source = source;
    this.text = source.text;
  }

  /** Moves past blanks and comments, and gives the next character, or "" at the end. */
  peek(): string {
    for (;;) {
      BLANKS.lastIndex = this.offset;
      BLANKS.test(this.text);
      this.offset = BLANKS.lastIndex;
      const next = this.text.charAt(this.offset);
      if (next === "\n" && !this.#newlinesMatter) this.offset++;
      else if (this.isAt("/*")) this.#skipBlockComment();
      else return next;
    }
  }

  /** The offset of the next token. */
  mark(): number {
    this.peek();
    return this.offset;
  }

  /** Looks exactly here, skipping nothing. */
  isAt(token: string): boolean {
    return this.text.startsWith(token, this.offset);
  }

  advance(count: number): void {
    this.#consumed = this.offset += count;
  }

  /** Reads a sticky pattern exactly here, skipping nothing. */
  match(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.offset;
    const found = pattern.exec(this.text)?.[0];
    if (found !== undefined) this.advance(found.length);
    return found;
  }

  /** Reads text that becomes part of a value, and so must have been decoded without loss. */
  matchText(pattern: RegExp): string {
    const start = this.offset;
    const text = this.match(pattern) ?? "";
    const damaged = this.source.lossy ? text.indexOf("\uFFFD") : -1;
    if (damaged >= 0)
      fail(this.spanAt(start + damaged), "This text is not UTF-8.", "Save the file as UTF-8.");
    return text;
  }

  accept(token: string): boolean {
    this.peek();
    const found = this.isAt(token);
    if (found) this.advance(token.length);
    return found;
  }

  expect(token: string, expected = quote(token)): void {
    if (!this.accept(token)) this.unexpected(expected);
  }

  identifier(): string | undefined {
    this.peek();
    return this.match(IDENTIFIER);
  }

  keyword(word: string): boolean {
    IDENTIFIER.lastIndex = this.mark();
    return this.isAt(word) && IDENTIFIER.exec(this.text)?.[0] === word && this.accept(word);
  }

  skipNewlines(): void {
    while (this.peek() === "\n") this.offset++;
  }

  /** Reads one level further in. Newlines separate items in blocks and objects, and are blanks elsewhere. */
  nested<T>(read: () => T, newlinesMatter = this.#newlinesMatter): T {
    if (++this.#depth > MAX_DEPTH) {
      fail(this.spanAt(this.offset), `This nests deeper than the limit of ${MAX_DEPTH} levels.`);
    }
    const outer = this.#newlinesMatter;
    this.#newlinesMatter = newlinesMatter;
    const result = read();
    this.#newlinesMatter = outer;
    this.#depth--;
    return result;
  }

  /** Reads `closer` if it is next. At the end of the file, blames the bracket that was left open. */
  closes(closer: string, opened: number): boolean {
    if (this.peek() === "")
      fail(this.spanAt(opened), `This ${quote(this.text.charAt(opened))} is never closed.`);
    return this.accept(closer);
  }

  spanFrom(start: number): Span {
    return { source: this.source, start, end: this.#consumed };
  }

  spanAt(start: number, length = 1): Span {
    return { source: this.source, start, end: start + length };
  }

  unexpected(expected: string, hint?: string): never {
    const start = this.mark();
    const found = this.match(IDENTIFIER) ?? this.match(/./suy) ?? "";
    const advice = LOOKALIKES.find(([pattern]) => pattern.test(found))?.[1] ?? hint;
    fail(
      this.spanAt(start, found.length),
      `Expected ${expected}, but found ${describeToken(found)}.`,
      advice,
    );
  }

  #skipBlockComment(): void {
    const end = this.text.indexOf("*/", this.offset + 2);
    if (end < 0) fail(this.spanAt(this.offset, 2), "This comment is never closed.");
    this.offset = end + 2;
  }
}

function describeToken(token: string): string {
  if (token === "") return "the end of the file";
  if (token === "\n") return "the end of the line";
  if (!/^[\p{C}\p{Z}]/u.test(token)) return quote(token.slice(0, 40));
  return `the character U+${(token.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, "0")}`;
}
