// Users' regular expressions. RE2 matches in linear time, but compiling cannot pause, and a short pattern can stand for a vast program.
import { createRequire } from "node:module";
import type * as Re2 from "re2js";
import { DroverError } from "./errors.js";
import { estimatedBytes, estimatedSize } from "./pattern-size.js";

/** The part of re2js that is used. It is spelled out, since the SDK's types reach this package and must need no library's. */
export interface Pattern {
  test(text: string): boolean;
  /** The whole text. */
  matches(text: string): boolean;
  matcher(text: string | Uint8Array | number[]): Matcher;
  programSize(): number;
  groupCount(): number;
  namedGroups(): Readonly<Record<string, number>>;
}

export interface Matcher {
  find(): boolean;
  start(group?: number): number;
  end(group?: number): number;
  group(group: number): string | null;
}

const MOST_BYTES = 32 << 20;
/** A long list of alternatives may have more, but a few characters must not stand for much work. */
const MOST_REPEATED_INSTRUCTIONS = 5000;

/** Throws "invalid" or "too-large", with a message that ends the sentence "The pattern ...", and never quotes it. */
export function compilePattern(
  pattern: string,
  mostInstructions = Math.max(MOST_REPEATED_INSTRUCTIONS, 4 * pattern.length),
): Pattern {
  const bytes = Buffer.from(pattern).toString("latin1");
  const size = estimatedSize(bytes);
  if (size > mostInstructions)
    throw new DroverError("too-large", `can have at most ${mostInstructions} instructions`);
  if (estimatedBytes(bytes, size) > MOST_BYTES)
    throw new DroverError("too-large", `would take more than ${MOST_BYTES >> 20} MiB`);
  // Most processes never meet a pattern, and some that do cannot wait for an import.
  const { RE2JS, RE2JSSyntaxException } = createRequire(import.meta.url)("re2js") as typeof Re2;
  try {
    return RE2JS.compile(pattern);
  } catch (error) {
    throw new DroverError(
      "invalid",
      `is malformed${error instanceof RE2JSSyntaxException ? `: ${error.getDescription()}` : ""}`,
    );
  }
}
