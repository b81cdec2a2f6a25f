import { present } from "@drover/base";
import { TemplateError } from "../errors.js";
import { MAX_NESTING } from "../limits.js";
import type { Bytes } from "../values/bytes.js";
import { excerpt, type Token } from "./scanner.js";

/** The parser's place among the tokens, and how deep it is. */
export class Cursor {
  readonly #source: Bytes;
  readonly #tokens: readonly Token[];
  #index = 0;
  #depth = 0;

  constructor(source: Bytes, tokens: readonly Token[]) {
    this.#source = source;
    this.#tokens = tokens;
  }

  get atTopLevel(): boolean {
    return this.#depth === 0;
  }

  peek(ahead = 0): Token {
    return this.#tokens[this.#index + ahead] ?? present(this.#tokens.at(-1), "tokens end with eof");
  }

  next(): Token {
    const token = this.peek();
    this.#index++;
    return token;
  }

  /** Takes the next token if it is of this kind, and has this text. */
  accept(kind: Token["kind"], text?: string): Token | undefined {
    const token = this.peek();
    return token.kind === kind && (text === undefined || token.text === text) ? this.next() : undefined;
  }

  expect(kind: Token["kind"], what: string): Token {
    return (
      this.accept(kind) ?? this.fail(this.peek(), `expected ${what}, but found ${excerpt(this.peek().text)}`)
    );
  }

  nested<T>(opening: Token, parse: () => T): T {
    if (++this.#depth > MAX_NESTING)
      this.fail(opening, `blocks and parentheses can be nested at most ${MAX_NESTING} deep`);
    const result = parse();
    this.#depth--;
    return result;
  }

  fail({ at }: { readonly at: number }, reason: string, hint?: string): never {
    throw new TemplateError(this.#source, at, reason, { hint });
  }
}
