// Sprig's functions that change case or work word by word.
import { fixed, type Functions, string, type TemplateFunction } from "../execution/define.js";
import { Builder, replaceEach } from "../values/builder.js";
import { type Bytes, toBytes } from "../values/bytes.js";
import { lowerOf, titleOf, toLower, toUpper, upperOf } from "../values/cases.js";
import type { Meter, Work } from "../values/meter.js";
import { decoded, mapCharacters } from "../values/strings.js";

const isSpace = (character: string): boolean => /\p{White_Space}/u.test(character);
const isUpper = (character: string): boolean => /\p{Lu}/u.test(character);
const isConnector = (character: string): boolean => /[-_\p{White_Space}]/u.test(character);
const startsWord = (before: string): boolean => (before < "\x80" ? !/\w/.test(before) : isSpace(before));

/** Runs are cut into pieces of this length, so that no search of a long one goes unpaused. */
const RUN = "{1,1000}";
const SMALL = String.raw`(?:(?![\p{Lu}\p{Unified_Ideograph}])\p{L})`;
const LETTERS = String.raw`\p{Lu}${SMALL}${RUN}|(?:\p{Lu}(?!${SMALL}))${RUN}|${SMALL}${RUN}`;
const OTHERS = String.raw`(?:(?!${SMALL})[^\p{Lu}\p{N}\p{P}\p{White_Space}])${RUN}`;
/** A number goes with small letters that follow it, as in "2xx", and otherwise with the word before. */
const NUMBERED = String.raw`\p{N}${RUN}(?:${SMALL}|\p{N}){0,1000}`;
const SUFFIX = String.raw`(?:\p{N}${RUN}(?!${SMALL}|\p{N}))?`;
const PIECES = new RegExp(
  String.raw`(?<gap>[-_\p{White_Space}]${RUN})|(?<marks>\p{P}${RUN})|${NUMBERED}|(?:${LETTERS}|${OTHERS})${SUFFIX}`,
  "gu",
);

/** Sprig goes through these two byte by byte, and writes each byte as a character. */
const SPACE_BYTES = "\\t-\\r \\x85\\xa0";

export const wordFunctions: Functions = {
  upper: fixed([string], (text, { meter }) => toUpper(text, meter)),
  lower: fixed([string], (text, { meter }) => toLower(text, meter)),
  title: byCharacter((character, before) => (startsWord(before) ? titleOf(character) : character)),
  untitle: byCharacter((character, before) => (isSpace(before) ? lowerOf(character) : character)),
  swapcase: byCharacter((character, before) => {
    if (/[\p{Lu}\p{Lt}]/u.test(character)) return lowerOf(character);
    return isSpace(before) ? titleOf(character) : upperOf(character);
  }),

  snakecase: fixed([string], (text, { meter }) => lowerWords(text, "_", meter)),
  kebabcase: fixed([string], (text, { meter }) => lowerWords(text, "-", meter)),
  camelcase: fixed([string], (text, { meter }) => camelCase(text, meter)),

  nospace: fixed([string], (text, { meter }) => {
    if (!new RegExp(`[${SPACE_BYTES}]`).test(text)) return text;
    const kept = (byte: Bytes): Bytes => (isSpace(byte) ? "" : toBytes(byte));
    return replaceEach(text, new RegExp(`[${SPACE_BYTES}\\x80-\\xff]`, "g"), meter, kept);
  }),
  initials: fixed([string], (text, { meter }) => {
    const runs = new RegExp(`[${SPACE_BYTES}]+|[^${SPACE_BYTES}]+`, "g");
    return replaceEach(text, runs, meter, ([first = ""]) => (isSpace(first) ? "" : toBytes(first)));
  }),
};

/** Before the first character there is a space. */
function byCharacter(map: (character: string, before: string) => string): TemplateFunction {
  return fixed([string], (text, { meter }) => {
    let before = " ";
    return mapCharacters(text, meter, (character) => {
      const mapped = map(character, before);
      before = character;
      return mapped;
    });
  });
}

function* lowerWords(text: Bytes, connector: string, meter: Meter): Work<Bytes> {
  const result = new Builder();
  let afterWord = false;
  for (const { 0: piece, groups } of (yield* decoded(text, meter)).matchAll(PIECES)) {
    const isWord = !groups?.gap && !groups?.marks;
    if (isWord && afterWord) result.add(connector);
    result.add(groups?.gap ? connector.repeat(piece.length) : toBytes(piece.replace(/\p{Lu}/gu, lowerOf)));
    afterWord = isWord;
    if (meter.tick(1 + piece.length)) yield;
  }
  return result.finish();
}

/** One connector between two words goes. Those at either end stay. Capitals that start a word are lowered, but for the first. */
function* camelCase(text: Bytes, meter: Meter): Work<Bytes> {
  let [before, held, started, shouting] = ["_", "", false, false];
  const words = yield* mapCharacters(text, meter, (character) => {
    const previous = before;
    before = character;
    if (isConnector(character)) {
      const released = started ? held : character;
      held = started ? character : "";
      return released;
    }
    [held, started] = ["", true];
    shouting = isUpper(character) && (shouting || isConnector(previous));
    if (isConnector(previous)) return upperOf(character);
    return shouting ? lowerOf(character) : character;
  });
  return words + toBytes(held);
}
