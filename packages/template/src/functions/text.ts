// Strings: cutting, joining, case, patterns, encodings and hashes.
import { decodeBase64, encodeBase64 } from "../encodings/bases.js";
import { hexDigest, hmacSha256 } from "../encodings/hashes.js";
import { Fault } from "../errors.js";
import { fixed, type Functions, int, listOf, string, type TemplateFunction } from "../execution/define.js";
import type { PassContext } from "../pass.js";
import { joined, repeat, replaceEach } from "../values/builder.js";
import { type Bytes, characterOf, RUNES, toBuffer, toBytes } from "../values/bytes.js";
import { titleOf, toLower, toUpper, upperOf } from "../values/cases.js";
import type { Meter, Work } from "../values/meter.js";
import {
  find,
  replaceAll,
  split,
  trimAny,
  trimSpace,
  withoutPrefix,
  withoutSuffix,
} from "../values/strings.js";
import { Mapping, STRING_MAP, strings } from "../values/value.js";
import { search } from "./patterns.js";

export const textFunctions: Functions<PassContext> = {
  toLower: fixed([string], (text, { meter }) => toLower(text, meter)),
  toUpper: fixed([string], (text, { meter }) => toUpper(text, meter)),
  toTitle: fixed([string], (text, { meter }) => toTitle(text, meter)),

  trimSpace: fixed([string], (text, { meter }) => trimSpace(text, meter)),
  trim: fixed([string, string], (cutset, text, { meter }) => trimAny(cutset, text, meter)),
  trimPrefix: fixed([string, string], withoutPrefix),
  trimSuffix: fixed([string, string], withoutSuffix),
  indent: fixed([int, string], (spaces, text, { meter }) => {
    const margin = marginOf(spaces);
    return replaceEach(text, /[^\n]+/g, meter, (line) => margin + line);
  }),

  split: fixed([string, string], function* (separator, text, { meter }) {
    return strings(yield* splitTrimmed(text, separator, meter));
  }),
  splitToMap: fixed([string, string, string], function* (separator, equals, text, { meter }) {
    const map = new Mapping([], STRING_MAP);
    for (const pair of yield* splitTrimmed(text, separator, meter)) {
      const at = yield* find(pair, equals, meter);
      if (at >= 0) meter.put(map, pair.slice(0, at), pair.slice(at + equals.length));
    }
    return map;
  }),
  join: fixed([string, listOf<Bytes>("string")], (separator, pieces) => joined(pieces, separator)),
  replaceAll: fixed([string, string, string], (old, replacement, text, { meter }) =>
    replaceAll(text, old, replacement, meter),
  ),

  regexMatch: fixed([string, string], function* (pattern, text, context) {
    return yield* (yield* search(pattern, text, context)).next();
  }),
  regexReplaceAll: fixed([string, string, string], function* (pattern, replacement, text, context) {
    return yield* (yield* search(pattern, text, context)).replaceAll(replacement);
  }),

  base64Encode: fixed([string], (text) => encodeBase64(text)),
  base64URLEncode: fixed([string], (text) => encodeBase64(text, "base64url")),
  base64Decode: base64Decoder("base64"),
  base64URLDecode: base64Decoder("base64url"),
  md5sum: fixed([string], (text) => hexDigest("md5", text)),
  sha256Hex: fixed([string], (text) => hexDigest("sha256", text)),
  hmacSHA256Hex: fixed([string, string], (message, key) =>
    hmacSha256(toBuffer(key), toBuffer(message)).toString("hex"),
  ),
};

export function marginOf(spaces: number): Bytes {
  if (spaces < 0) throw new Fault("the number of spaces cannot be negative");
  return repeat(" ", spaces);
}

/** Text that is nothing but space has no pieces. */
function* splitTrimmed(text: Bytes, separator: Bytes, meter: Meter): Work<Bytes[]> {
  const trimmed = yield* trimSpace(text, meter);
  return trimmed === "" ? [] : yield* split(trimmed, separator, meter);
}

function base64Decoder(alphabet: "base64" | "base64url"): TemplateFunction {
  return fixed([string], function* (text, { meter }) {
    const bytes = yield* decodeBase64(text, meter, alphabet);
    if (typeof bytes === "number") throw new Fault(`illegal base64 data at input byte ${bytes}`);
    return bytes;
  });
}

/** Words are Unicode's: a digit, an underscore or a single point or apostrophe does not end one. */
function toTitle(text: Bytes, meter: Meter): Work<Bytes> {
  let [inWord, afterMark] = [false, false];
  return replaceEach(text, RUNES, meter, (rune) => {
    const character = characterOf(rune);
    const [isCased, isMark] = [/\p{Cased}/u.test(character), /['.:·‘’․‧]/.test(character)];
    const starts = isCased && !inWord;
    const goesOn = isMark
      ? !afterMark
      : /(?![\p{Ideographic}\p{sc=Hiragana}\p{sc=Katakana}])[\p{L}\p{M}\p{Nd}\p{Pc}\p{Cf}]/u.test(character);
    [inWord, afterMark] = [isCased || (inWord && goesOn), isMark];
    return starts ? toBytes(fullTitleOf(character)) : rune;
  });
}

/** Here a character may become several, as "ß" becomes "Ss". */
function fullTitleOf(character: string): string {
  const [first = "", ...rest] = character.toUpperCase();
  return rest.length > 0 && upperOf(character) === character
    ? first + rest.join("").toLowerCase()
    : titleOf(character);
}
