// Strings and characters as Go's source code spells them.
import { isUtf8 } from "node:buffer";
import { replaceEach } from "../values/builder.js";
import { type Bytes, codeOf, hex, toBuffer, WIDE_RUNE } from "../values/bytes.js";
import type { Meter, Work } from "../values/meter.js";

const NOT_PLAIN = new RegExp(`${WIDE_RUNE}|[^ !#-[\\]-~]`, "g");
const LETTERS = new Map(Array.from("\x07\b\f\n\r\t\v\\", (raw, index) => [raw, "abfnrtv\\"[index]]));

export function isPrintable(code: number): boolean {
  return /[\p{L}\p{M}\p{N}\p{P}\p{S} ]/u.test(String.fromCodePoint(code));
}

export function* quoted(text: Bytes, meter: Meter, asciiOnly = false): Work<Bytes> {
  return `"${yield* replaceEach(text, NOT_PLAIN, meter, (rune) => escaped(rune, '"', asciiOnly))}"`;
}

export function quotedRune(rune: Bytes, asciiOnly: boolean): Bytes {
  return `'${escaped(rune, "'", asciiOnly)}'`;
}

export function fitsBackquotes(text: Bytes): boolean {
  return !/[^\t -_a-~\x80-\xff]|\xef\xbb\xbf/.test(text) && isUtf8(toBuffer(text));
}

function escaped(rune: Bytes, mark: string, asciiOnly: boolean): Bytes {
  const letter = rune === mark ? mark : LETTERS.get(rune);
  if (letter !== undefined) return `\\${letter}`;
  if (rune.length === 1) return rune >= " " && rune <= "~" ? rune : `\\x${hex(rune.charCodeAt(0), 2)}`;
  const code = codeOf(rune);
  if (!asciiOnly && isPrintable(code)) return rune;
  return code > 0xffff ? `\\U${hex(code, 8)}` : `\\u${hex(code, 4)}`;
}
