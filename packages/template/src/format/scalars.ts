// What each verb of `printf` makes of a number or a string. Each gives `undefined` for a verb that does not apply.
import { Builder, repeat } from "../values/builder.js";
import { type Bytes, hex, isAscii, isCodePoint, runeOf, toBuffer, widthAt } from "../values/bytes.js";
import type { Meter, Work } from "../values/meter.js";
import { formatMagnitude, isNegative } from "./floats.js";
import { fitsBackquotes, isPrintable, quoted, quotedRune } from "./quoting.js";

export interface Directive {
  readonly verb: Bytes;
  /** Any of `+-# 0`. */
  readonly flags: string;
  readonly width: number;
  readonly precision: number | undefined;
  /** `%#v`, which writes values as source code. */
  readonly asSource: boolean;
  /** `%+v`, which names a struct's fields. */
  readonly withNames: boolean;
}

export const PLAIN: Directive = {
  verb: "v",
  flags: "",
  width: 0,
  precision: undefined,
  asSource: false,
  withNames: false,
};

const RADIXES = new Map(Object.entries({ v: 10, d: 10, b: 2, o: 8, O: 8, x: 16, X: 16 }));

/** Widths count characters. `fill` is for the left side; the right is always filled with spaces. */
export function padded(
  text: Bytes,
  { flags, width }: Directive,
  fill = flags.includes("0") ? "0" : " ",
): Bytes {
  if (width === 0) return text;
  const missing = width - firstRunes(text, width).count;
  return flags.includes("-") ? text + repeat(" ", missing) : repeat(fill, missing) + text;
}

function firstRunes(text: Bytes, most: number): { count: number; end: number } {
  let [count, end] = [0, 0];
  if (isAscii(text)) count = end = Math.min(most, text.length);
  for (; count < most && end < text.length; count++) end += widthAt(text, end);
  return { count, end };
}

export function formatInteger(value: bigint, directive: Directive): Bytes | undefined {
  const { verb, flags, precision } = directive;
  if (verb === "c") return padded(runeOf(Number(value)), directive);
  if (verb === "q") return padded(quotedRune(runeOf(Number(value)), flags.includes("+")), directive);
  if (verb === "U")
    return padded(codePoint(Number(value), BigInt.asUintN(64, value), directive), directive, " ");
  const radix = RADIXES.get(verb);
  if (radix === undefined) return undefined;
  if (precision === 0 && value === 0n) return padded("", directive, " ");
  const sign = signOf(value < 0n, flags);
  const least = precision ?? (fillsWithZeros(directive) ? directive.width - sign.length : 0);
  const digits = withZeros((value < 0n ? -value : value).toString(radix), least);
  const prefix = (verb === "O" ? "0o" : "") + (flags.includes("#") ? prefixOf(radix, digits) : "");
  return padded(sign + inCaseOf(verb, prefix + digits), directive, " ");
}

function prefixOf(radix: number, digits: string): string {
  if (radix === 8) return digits.startsWith("0") ? "" : "0";
  return radix === 2 ? "0b" : radix === 16 ? "0x" : "";
}

function codePoint(code: number, bits: bigint, { flags, precision = 4 }: Directive): Bytes {
  const shown = flags.includes("#") && isCodePoint(code) && isPrintable(code) ? ` '${runeOf(code)}'` : "";
  return `U+${withZeros(bits.toString(16).toUpperCase(), Math.max(4, precision))}${shown}`;
}

export function formatReal(value: number, directive: Directive): Bytes | undefined {
  const { verb, flags } = directive;
  if (!/^[vbeEfFgGxX]$/.test(verb)) return undefined;
  if (Number.isNaN(value)) return padded(`${signOf(false, flags)}NaN`, directive, " ");
  const sign = signOf(isNegative(value), flags);
  if (!Number.isFinite(value)) return padded(`${sign || "+"}Inf`, directive, " ");
  const style = verb === "v" ? "g" : verb.toLowerCase();
  const precision = directive.precision ?? (style === "e" || style === "f" ? 6 : undefined);
  let digits = formatMagnitude(value, style, precision);
  if (flags.includes("#") && style !== "b")
    digits = withPoint(digits, /[vgGx]/.test(verb) ? (precision ?? 6) : 0);
  const least = fillsWithZeros(directive) ? directive.width - sign.length : 0;
  return padded(sign + withZeros(inCaseOf(verb, digits), least), directive, " ");
}

/** The `#` flag keeps the point, and fills up to a number of significant digits. */
function withPoint(number: string, significant: number): string {
  const exponentAt = number.search(/[ep][+-]|$/);
  const mantissa = number.slice(0, exponentAt);
  const present = mantissa === "0" ? 1 : mantissa.replace(".", "").replace(/^0+/, "").length;
  const point = mantissa.includes(".") ? "" : ".";
  return mantissa + point + repeat("0", significant - present) + number.slice(exponentAt);
}

export function* formatString(text: Bytes, directive: Directive, meter: Meter): Work<Bytes | undefined> {
  const { verb, flags, precision, asSource } = directive;
  if (verb === "x" || verb === "X")
    return padded(yield* inHex(text.slice(0, precision), directive, meter), directive);
  if (verb !== "v" && verb !== "s" && verb !== "q") return undefined;
  const shown = precision === undefined ? text : text.slice(0, firstRunes(text, precision).end);
  if (verb !== "q" && !asSource) return padded(shown, directive);
  if (flags.includes("#") && fitsBackquotes(shown)) return padded(`\`${shown}\``, directive);
  return padded(yield* quoted(shown, meter, flags.includes("+")), directive);
}

function* inHex(text: Bytes, { verb, flags }: Directive, meter: Meter): Work<Bytes> {
  const prefix = flags.includes("#") && text !== "" ? "0x" : "";
  if (!flags.includes(" ")) return inCaseOf(verb, prefix + toBuffer(text).toString("hex"));
  const result = new Builder();
  for (let at = 0; at < text.length; at++) {
    result.add(`${at === 0 ? "" : " "}${prefix}${hex(text.charCodeAt(at), 2)}`);
    if (meter.tick()) yield;
  }
  return inCaseOf(verb, result.finish());
}

function signOf(negative: boolean, flags: string): string {
  return negative ? "-" : flags.includes("+") ? "+" : flags.includes(" ") ? " " : "";
}

function fillsWithZeros({ flags }: Directive): boolean {
  return flags.includes("0") && !flags.includes("-");
}

function withZeros(digits: string, least: number): string {
  return repeat("0", least - digits.length) + digits;
}

function inCaseOf(verb: string, digits: string): string {
  return /[XEG]/.test(verb) ? digits.toUpperCase() : digits;
}
