// Operations on strings that several functions share.
import { isUtf8 } from "node:buffer";
import { BYTES_PER_STEP } from "../limits.js";
import { Builder, replaceEach } from "./builder.js";
import { type Bytes, characterOf, codeOf, RUNES, toBuffer, toBytes, toText, widthAt } from "./bytes.js";
import { checkCount, type Meter, type Work } from "./meter.js";

/** The source of a pattern for one of Unicode's spaces. */
const SPACE = String.raw`(?:[\t-\r ]|\xc2[\x85\xa0]|\xe1\x9a\x80|\xe2\x80[\x80-\x8a\xa8\xa9\xaf]|\xe2\x81\x9f|\xe3\x80\x80)`;

const ONE_SPACE = new RegExp(`^${SPACE}$`);

/** V8 searches for a longer needle in time that grows with the product of the two lengths. */
const LONGEST_NEEDLE = 128;

export function isSpace(rune: Bytes): boolean {
  return rune.length === 1 ? rune === " " || (rune >= "\t" && rune <= "\r") : ONE_SPACE.test(rune);
}

export function trimSpace(text: Bytes, meter: Meter): Work<Bytes> {
  return trimmed(text, isSpace, meter);
}

/** Cuts any of the characters of `cutset` from both ends. */
export function* trimAny(cutset: Bytes, text: Bytes, meter: Meter): Work<Bytes> {
  const codes = new Set((yield* split(cutset, "", meter)).map(codeOf));
  return yield* trimmed(text, (rune) => codes.has(codeOf(rune)), meter);
}

function* trimmed(text: Bytes, isCut: (rune: Bytes) => boolean, meter: Meter): Work<Bytes> {
  let [start, end] = [0, text.length];
  for (; start < end && isCut(text.slice(start, start + widthAt(text, start))); start += widthAt(text, start))
    if (meter.tick()) yield;
  for (; start < end && isCut(text.slice(end - widthBefore(text, end), end)); end -= widthBefore(text, end))
    if (meter.tick()) yield;
  return text.slice(start, end);
}

function widthBefore(text: Bytes, end: number): number {
  if (text.charCodeAt(end - 1) < 0x80) return 1;
  return [2, 3, 4].find((width) => width <= end && widthAt(text, end - width) === width) ?? 1;
}

/** As `indexOf`. */
export function* find(text: Bytes, needle: Bytes, meter: Meter, from = 0): Work<number> {
  const head = needle.slice(0, LONGEST_NEEDLE);
  for (let at = from; (at = text.indexOf(head, at)) >= 0; at++) {
    if (meter.tick(1 + needle.length / BYTES_PER_STEP)) yield;
    if (head === needle || text.slice(at, at + needle.length) === needle) return at;
  }
  return -1;
}

/** Into at most `most` pieces. An empty separator splits between characters. */
export function* split(text: Bytes, separator: Bytes, meter: Meter, most = Infinity): Work<Bytes[]> {
  const pieces: Bytes[] = [];
  if (text === "" && separator === "") return pieces;
  let start = 0;
  while (pieces.length + 1 < most) {
    const end = separator === "" ? start + widthAt(text, start) : yield* find(text, separator, meter, start);
    if (end < 0 || end === text.length) break;
    checkCount(pieces.push(text.slice(start, end)));
    start = end + separator.length;
    if (meter.tick()) yield;
  }
  meter.reserve(pieces.push(text.slice(start)));
  return pieces;
}

/** An empty `old` is found before each character, and at the end. */
export function* replaceAll(text: Bytes, old: Bytes, replacement: Bytes, meter: Meter): Work<Bytes> {
  const result = new Builder();
  let start = 0;
  if (old === "") result.add(replacement);
  while (start < text.length) {
    const end = old === "" ? start + widthAt(text, start) : yield* find(text, old, meter, start);
    if (end < 0) break;
    result.add(text.slice(start, end) + replacement);
    start = end + old.length;
    if (meter.tick()) yield;
  }
  result.add(text.slice(start));
  return result.finish();
}

export function withoutPrefix(prefix: Bytes, text: Bytes): Bytes {
  return text.startsWith(prefix) ? text.slice(prefix.length) : text;
}

export function withoutSuffix(suffix: Bytes, text: Bytes): Bytes {
  return text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text;
}

/** Replaces each character, as text. A byte that is part of none comes as U+FFFD. */
export function mapCharacters(text: Bytes, meter: Meter, map: (character: string) => string): Work<Bytes> {
  return replaceEach(text, RUNES, meter, (rune) => toBytes(map(characterOf(rune))));
}

/** As text, with U+FFFD for each byte that is part of no character. Node's decoder has one for several. */
export function* decoded(text: Bytes, meter: Meter): Work<string> {
  return toText(isUtf8(toBuffer(text)) ? text : yield* mapCharacters(text, meter, (same) => same));
}
