// Upper and lower case as Go has them: one character for one, where JavaScript makes "SS" of "ß".
import { replaceEach } from "./builder.js";
import { type Bytes, characterOf, isAscii, toBytes, WIDE_RUNE } from "./bytes.js";
import type { Meter, Work } from "./meter.js";

const ASCII_OR_RUNE = new RegExp(`[^\\x80-\\xff]+|${WIDE_RUNE}|[^]`, "g");

export function upperOf(character: string): string {
  const upper = character.toUpperCase();
  if (upper.length === character.length) return upper;
  // Of those that would grow, only Greek vowels with an iota below have a capital of their own.
  const capitals = [8, 9].map((offset) => String.fromCharCode(character.charCodeAt(0) + offset));
  return capitals.find((capital) => capital.toLowerCase() === character) ?? character;
}

export function lowerOf(character: string): string {
  return character === "İ" ? "i" : character.toLowerCase();
}

/** The form that starts a word. It differs from upper case for digraphs such as "ǆ", and in Georgian. */
export function titleOf(character: string): string {
  const digraph = ["ǅ", "ǈ", "ǋ", "ǲ"].find((title) => title.toLowerCase() === character.toLowerCase());
  return digraph ?? (/[\u10d0-\u10ff]/.test(character) ? character : upperOf(character));
}

export function toUpper(text: Bytes, meter: Meter): Work<Bytes> {
  return replaceEach(text, ASCII_OR_RUNE, meter, (run) =>
    isAscii(run) ? run.toUpperCase() : toBytes(upperOf(characterOf(run))),
  );
}

export function toLower(text: Bytes, meter: Meter): Work<Bytes> {
  return replaceEach(text, ASCII_OR_RUNE, meter, (run) =>
    isAscii(run) ? run.toLowerCase() : toBytes(lowerOf(characterOf(run))),
  );
}
