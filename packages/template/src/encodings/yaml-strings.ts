// Quotes and folds a string as Nomad's YAML does.
import { isUtf8 } from "node:buffer";
import { daysIn } from "../time/instant.js";
import { replaceEach } from "../values/builder.js";
import { type Bytes, codeOf, hex, toBuffer, toText, WIDE_RUNE } from "../values/bytes.js";
import type { Meter, Work } from "../values/meter.js";
import { encodeBase64 } from "./bases.js";
import { meaningOf } from "./yaml-scalars.js";

export interface Place {
  /** Of any further lines. */
  readonly margin: string;
  /** Where the first starts. A key, which is never folded, is at minus infinity. */
  readonly column: number;
}

const FOLD_COLUMN = 80;
const BINARY_COLUMNS = 70;
const UNPRINTABLE = /[^\n -~\xa0-\u2027\u202a-\ud7ff\ue000-\ufefe\uff00-\ufffd]/;
const NOT_PLAIN = /^(?:---|\.\.\.|[ #,[\]{}&*!|>'"%@`]|[?-](?: |$))|:(?: |$)| #| $/;
const BASE_60 = /^[+-]?\d[\d_]*(?::[0-5]?\d)+(?:\.[\d_]*)?$/;
const CLOCK = String.raw`(?:[01]?\d|2[0-3])(?::[0-5]?\d){2}(?:\.\d+)?`;
const TIMESTAMP = new RegExp(
  String.raw`^(\d{4})-(\d\d?)-(\d\d?)(?:[Tt]${CLOCK}(?:Z|[+-]\d\d:\d\d)| ${CLOCK})?$`,
);
const TO_ESCAPE = new RegExp(`${WIDE_RUNE}|["\\\\]|[^ -~]`, "g");
const LETTERS = new Map(
  Array.from('\0\x07\b\t\n\v\f\r\x1b"\\\x85\u2028\u2029', (raw, index) => [
    raw.charCodeAt(0),
    '0abtnvfre"\\NLP'[index],
  ]),
);

/** Without a final line break. */
export function* yamlString(text: Bytes, place: Place, meter: Meter): Work<Bytes> {
  if (!isUtf8(toBuffer(text))) return `!!binary ${yield* binary(encodeBase64(text), place, meter)}`;
  const isPrintable = !UNPRINTABLE.test(toText(text));
  const hasLines = text.includes("\n");
  if (isPrintable && hasLines && !/ (?:\n|$)/.test(text)) return yield* literal(text, place, meter);
  if (!isPrintable || hasLines || looksLikeAnotherType(text)) {
    const inside = yield* replaceEach(text, TO_ESCAPE, meter, escaped);
    return yield* folded(`"${inside}"`, /(?<!^"| ) (?!"$)/g, place, meter);
  }
  if (!NOT_PLAIN.test(text)) return yield* folded(text, /(?<! ) (?! )/g, place, meter);
  const inside = yield* replaceEach(text, /'/g, meter, () => "''");
  return yield* folded(`'${inside}'`, /(?<!^'| ) (?! |'$)/g, place, meter);
}

function looksLikeAnotherType(text: Bytes): boolean {
  if (text.length > 1000) return false;
  const [, year = 0, month = 0, day = 0] = TIMESTAMP.exec(text)?.map(Number) ?? [];
  const isDate = month >= 1 && month <= 12 && day >= 1 && day <= daysIn(year, month);
  return isDate || meaningOf(text) !== undefined || BASE_60.test(text);
}

function escaped(rune: Bytes): Bytes {
  const code = codeOf(rune);
  if (rune.length > 1 && !UNPRINTABLE.test(toText(rune))) return rune;
  const [letter, digits] = code <= 0xff ? ["x", 2] : code <= 0xffff ? ["u", 4] : ["U", 8];
  return `\\${LETTERS.get(code) ?? letter + hex(code, digits).toUpperCase()}`;
}

/** Breaks each line at the first of `spaces` that is past the fold column. */
function folded(text: Bytes, spaces: RegExp, { margin, column }: Place, meter: Meter): Work<Bytes> {
  let [width, counted] = [column, 0];
  return replaceEach(text, spaces, meter, (space, offset) => {
    for (; counted < offset; counted++) if (text.charCodeAt(counted) >> 6 !== 2) width++;
    if (width <= FOLD_COLUMN) return space;
    // A space at the start of a line would be lost.
    const start = text[offset + 1] === " " ? `${margin}\\` : margin;
    [width, counted] = [start.length, offset + 1];
    return `\n${start}`;
  });
}

function* literal(text: Bytes, { margin }: Place, meter: Meter): Work<Bytes> {
  const ending = text === "\n" || text.endsWith("\n\n") ? "+" : text.endsWith("\n") ? "" : "-";
  const lines = yield* replaceEach(
    ending === "-" ? text : text.slice(0, -1),
    /[^\n]+/g,
    meter,
    (line) => margin + line,
  );
  return `|${/^[ \n]/.test(text) ? "2" : ""}${ending}\n${lines}`;
}

function* binary(base64: Bytes, place: Place, meter: Meter): Work<Bytes> {
  if (base64.length < BINARY_COLUMNS) return base64;
  const rows = new RegExp(`.{1,${BINARY_COLUMNS}}`, "g");
  return yield* literal(yield* replaceEach(base64, rows, meter, (row) => `${row}\n`), place, meter);
}
