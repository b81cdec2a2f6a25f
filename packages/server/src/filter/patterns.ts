// A filter's regular expressions. RE2 takes time in proportion to the text times the compiled program.
import { compilePattern, DroverError, messageOf, type Pattern, quote } from "@drover/base";

/** A repeat such as `a{1000}` compiles to that many instructions, so even compiling needs a bound. */
const MOST_CHARACTERS = 512;
const MOST_INSTRUCTIONS = 5000;

export class Patterns {
  #instructions = 0;

  /** Gives a test for the pattern anywhere in a text. */
  compile(pattern: string): (text: string) => boolean {
    if (pattern.length > MOST_CHARACTERS)
      throw refusal(`one can be at most ${MOST_CHARACTERS} characters long`);
    const regex = compiled(pattern);
    this.#instructions += regex.programSize();
    if (this.#instructions > MOST_INSTRUCTIONS)
      throw refusal(`together they can compile to at most ${MOST_INSTRUCTIONS} instructions`);
    return (text) => regex.test(text);
  }
}

function compiled(pattern: string): Pattern {
  try {
    return compilePattern(pattern, MOST_INSTRUCTIONS);
  } catch (error) {
    throw refusal(`${quote(pattern)} ${messageOf(error)}`);
  }
}

function refusal(reason: string): DroverError {
  return new DroverError("invalid", `Of the filter's regular expressions, ${reason}.`);
}
