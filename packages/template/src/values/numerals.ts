// Reading numbers as Go spells them. Each reader gives `undefined` for anything else.

export const MAX_INT = 2n ** 63n - 1n;
export const MIN_INT = -(2n ** 63n);
export const MAX_UINT = 2n ** 64n - 1n;

/** It spares the patterns below, and `BigInt`, from text of any length. */
const LONGEST_NUMERAL = 2000;

const PREFIXED = /^0(?:x(?:_?[\da-f])+|b(?:_?[01])+|o?(?:_?[0-7])+)$/i;
const DECIMAL = /^(?:0|[1-9](?:_?\d)*)$/;
const DIGITS = String.raw`\d(?:_?\d)*`;
const FLOAT = new RegExp(
  String.raw`^(?:${DIGITS}(?:\.(?:${DIGITS})?)?|\.${DIGITS})(?:e[+-]?${DIGITS})?$`,
  "i",
);
const HEX_FLOAT = /^0x(?=\.?[\da-f])([\da-f]*)(?:\.([\da-f]*))?p([+-]?\d+)$/i;

export function fitsInt(value: bigint): boolean {
  return value >= MIN_INT && value <= MAX_INT;
}

/** Decimal digits after an optional sign, of any size. */
export function readDecimal(text: string): bigint | undefined {
  return text.length <= LONGEST_NUMERAL && /^[+-]?\d+$/.test(text) ? BigInt(text) : undefined;
}

/** An integer as in source code, of any size: with underscores, and a prefix for its base. */
export function readInteger(text: string): bigint | undefined {
  const digits = text.replace(/^[+-]/, "");
  if (text.length > LONGEST_NUMERAL || !(DECIMAL.test(digits) || PREFIXED.test(digits))) return undefined;
  const magnitude = BigInt(digits.replaceAll("_", "").replace(/^0(?=\d)/, "0o"));
  return text.startsWith("-") ? -magnitude : magnitude;
}

/** A number that is too large for a float is not one, but `Inf` and `NaN` are. */
export function readFloat(text: string): number | undefined {
  if (text.length > LONGEST_NUMERAL) return undefined;
  if (/^nan$/i.test(text)) return NaN;
  const [sign, digits] = [text.startsWith("-") ? -1 : 1, text.replace(/^[+-]/, "")];
  if (/^inf(?:inity)?$/i.test(digits)) return sign * Infinity;
  const plain = digits.replaceAll("_", "");
  const magnitude = FLOAT.test(digits) ? Number(plain) : readHexFloat(plain);
  return Number.isFinite(magnitude) ? sign * magnitude : undefined;
}

function readHexFloat(text: string): number {
  const [, whole, fraction = "", exponent] = HEX_FLOAT.exec(text) ?? [];
  if (whole === undefined) return NaN;
  return Number(BigInt(`0x${whole}${fraction}`)) * 2 ** (Number(exponent) - 4 * fraction.length);
}
