// Cuts a template into text and the tokens of its actions. Comments and trimmed space end here.
import { quote } from "@drover/base";
import { TemplateError } from "../errors.js";
import { MAX_TOKENS } from "../limits.js";
import { type Bytes, isAscii, toText } from "../values/bytes.js";

type Word = "name" | "field" | "variable";
type Literal = "string" | "character" | "number";
type Mark = "open" | "close" | "." | "," | "|" | "(" | ")" | ":=" | "=";

export interface Token {
  readonly kind: Word | Literal | Mark | "text" | "eof";
  readonly text: Bytes;
  readonly at: number;
  /** Whether space came before it, which is what tells `$a .b` from `$a.b`. */
  readonly spaced: boolean;
}

const SPACE = " \t\r\n";
const SPACES = new RegExp(`[${SPACE}]+`, "y");
const NUMERAL = String.raw`(?:0[xX][\da-fA-F_.]*(?:[pP][+-]?)?|[\d_.]*(?:[eE][+-]?)?)\w*`;
const NUMBER = new RegExp(String.raw`(?=[+\-\d]|\.\d)[+-]?${NUMERAL}(?:[+-](?=[\d.])${NUMERAL})?`, "y");
const WORD = /\$[\w\x80-\xff]*|\.?[\w\x80-\xff]+/y;
const MARK = /:=|[.,|()=]/y;

export function scan(source: Bytes, left: Bytes, right: Bytes): Token[] {
  return new Scanner(source, left, right).all();
}

/** A piece of the source, as an error shows it. */
export function excerpt(text: Bytes): string {
  return quote(toText(text.length > 40 ? `${text.slice(0, 40)}...` : text));
}

class Scanner {
  readonly #source: Bytes;
  readonly #left: Bytes;
  readonly #right: Bytes;
  readonly #tokens: Token[] = [];
  #at = 0;
  #counted = 0;

  constructor(source: Bytes, left: Bytes, right: Bytes) {
    this.#source = source;
    this.#left = left;
    this.#right = right;
  }

  all(): Token[] {
    const source = this.#source;
    for (let open; (open = source.indexOf(this.#left, this.#at)) >= 0;) {
      const inside = open + this.#left.length;
      const trims = source[inside] === "-" && this.#isSpace(inside + 1);
      let end = open;
      if (trims) while (end > this.#at && this.#isSpace(end - 1)) end--;
      if (end > this.#at) this.#take("text", end);
      this.#at = trims ? inside + 2 : inside;
      if (source.startsWith("/*", this.#at)) this.#comment(open);
      else this.#action(open);
    }
    if (this.#at < source.length) this.#take("text", source.length);
    this.#take("eof", source.length);
    return this.#tokens;
  }

  #comment(open: number): void {
    this.#count();
    const end = this.#source.indexOf("*/", this.#at + 2);
    if (end < 0) this.#fail(open, "this comment is never closed");
    this.#at = end + 2;
    if (!this.#close()) this.#fail(this.#at, `a comment must end with ${excerpt(`*/${this.#right}`)}`);
  }

  #action(open: number): void {
    this.#count(2);
    this.#tokens.push({ kind: "open", text: this.#left, at: open, spaced: false });
    for (let spaced = false; ;) {
      const at = this.#at;
      if (this.#close()) return void this.#tokens.push({ kind: "close", text: this.#right, at, spaced });
      if (at === this.#source.length)
        this.#fail(open, `this action is never closed with ${excerpt(this.#right)}`);
      // The last of the spaces may belong to a trim marker.
      if (this.#isSpace(at)) this.#at += Math.max(1, (this.#match(SPACES)?.length ?? 0) - 1);
      else this.#token(spaced);
      spaced = this.#isSpace(at);
    }
  }

  /** Passes the right delimiter if it comes next, and after a trim marker the space that follows. */
  #close(): boolean {
    const trims = this.#isSpace(this.#at) && this.#source[this.#at + 1] === "-";
    const start = trims ? this.#at + 2 : this.#at;
    if (!this.#source.startsWith(this.#right, start)) return false;
    this.#at = start + this.#right.length;
    if (trims) this.#at += this.#match(SPACES)?.length ?? 0;
    return true;
  }

  #token(spaced: boolean): void {
    const first = this.#source.charAt(this.#at);
    if ("\"'`".includes(first))
      return this.#take(first === "'" ? "character" : "string", this.#quoted(), spaced);
    const number = this.#match(NUMBER);
    if (number) return this.#take("number", this.#at + number.length, spaced);
    const word = this.#match(WORD);
    if (word) return this.#word(word, spaced);
    const mark = this.#match(MARK) ?? this.#fail(this.#at, `unexpected ${excerpt(first)}`);
    this.#take(mark as Mark, this.#at + mark.length, spaced);
  }

  #word(word: Bytes, spaced: boolean): void {
    if (!isAscii(word) && /[^.$_\p{L}\p{Nd}]/u.test(toText(word)))
      this.#fail(this.#at, `${excerpt(word)} is not a name`);
    const end = this.#at + word.length;
    const next = this.#source.charAt(end);
    if (!`${SPACE}.,|:()`.includes(next) && !this.#source.startsWith(this.#right, end)) {
      const hint =
        next === "-" && word[0] === "." ? 'Write a key that has a dash as (index . "a-b").' : undefined;
      this.#fail(end, `unexpected ${excerpt(next)} after ${excerpt(word)}`, hint);
    }
    this.#take(word[0] === "$" ? "variable" : word[0] === "." ? "field" : "name", end, spaced);
  }

  /** Where the literal that starts here ends. */
  #quoted(): number {
    const source = this.#source;
    const mark = source[this.#at];
    for (let at = this.#at + 1; at < source.length; at++) {
      if (source[at] === mark) return at + 1;
      if (mark === "`") continue;
      if (source[at] === "\\") {
        at++;
        this.#count();
      }
      if (source[at] === "\n") break;
    }
    return this.#fail(this.#at, "this quote is never closed");
  }

  #match(pattern: RegExp): Bytes | undefined {
    pattern.lastIndex = this.#at;
    return pattern.exec(this.#source)?.[0];
  }

  #isSpace(at: number): boolean {
    const code = this.#source.charCodeAt(at);
    return code === 32 || code === 10 || code === 9 || code === 13;
  }

  #take(kind: Token["kind"], end: number, spaced = false): void {
    this.#count();
    this.#tokens.push({ kind, text: this.#source.slice(this.#at, end), at: this.#at, spaced });
    this.#at = end;
  }

  #count(tokens = 1): void {
    if ((this.#counted += tokens) > MAX_TOKENS)
      this.#fail(this.#at, `a template can have at most ${MAX_TOKENS} tokens`);
  }

  #fail(at: number, reason: string, hint?: string): never {
    throw new TemplateError(this.#source, at, reason, { hint });
  }
}
