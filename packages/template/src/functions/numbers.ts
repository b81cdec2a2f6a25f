// Arithmetic, and reading numbers. The operand that is piped in comes last, so `subtract 1 10` is 9.
import { Fault } from "../errors.js";
import { anything, fixed, type Functions, string, type TemplateFunction } from "../execution/define.js";
import type { Bytes } from "../values/bytes.js";
import { fitsInt, MAX_UINT, readDecimal, readFloat } from "../values/numerals.js";
import { int64, Integer, integerOf, typeOf, uint64, type Value } from "../values/value.js";

const TRUTHS = new Map([
  ...["1", "t", "T", "true", "True", "TRUE"].map((word) => [word, true] as const),
  ...["", "0", "f", "F", "false", "False", "FALSE"].map((word) => [word, false] as const),
]);

export const numberFunctions: Functions = {
  add: operator(
    (a, b) => a + b,
    (a, b) => a + b,
  ),
  subtract: operator(
    (a, b) => a - b,
    (a, b) => a - b,
  ),
  multiply: operator(
    (a, b) => a * b,
    (a, b) => a * b,
  ),
  divide: operator(
    (a, b) => a / divisor(b),
    (a, b) => a / b,
  ),
  modulo: operator((a, b) => a % divisor(b)),
  minimum: fixed([anything, anything], (b, a) => widened(numberOf(a) < numberOf(b) ? a : b)),
  maximum: fixed([anything, anything], (b, a) => widened(numberOf(a) > numberOf(b) ? a : b)),

  // Empty text, which is what a first pass has, is zero.
  parseBool: fixed([string], (text) => TRUTHS.get(text) ?? refuse("true or false")),
  parseFloat: fixed([string], (text) => readFloat(text || "0") ?? refuse("a number")),
  parseInt: fixed([string], (text) => int64(parseInteger(text))),
  parseUint: fixed([string], (text) => {
    const value = /^[+-]/.test(text) ? undefined : readDecimal(text || "0");
    return value !== undefined && value <= MAX_UINT
      ? uint64(value)
      : refuse("an unsigned integer of 64 bits");
  }),
};

export function parseInteger(text: Bytes): bigint {
  const value = readDecimal(text || "0");
  return value !== undefined && fitsInt(value) ? value : refuse("an integer of 64 bits");
}

export function divisor(value: bigint): bigint {
  if (value === 0n) throw new Fault("division by zero");
  return value;
}

function refuse(what: string): never {
  throw new Fault(`the text is not ${what}`);
}

/** The result is a float if either operand is, and unsigned if both are. */
function operator(
  onIntegers: (a: bigint, b: bigint) => bigint,
  onFloats?: (a: number, b: number) => number,
): TemplateFunction {
  return fixed([anything, anything], (second, first) => {
    const [a, b] = [numberOf(first), numberOf(second)];
    if (typeof a === "bigint" && typeof b === "bigint") {
      if (isUnsigned(first) && isUnsigned(second)) return uint64(onIntegers(a, b));
      return int64(onIntegers(BigInt.asIntN(64, a), BigInt.asIntN(64, b)));
    }
    if (!onFloats) throw new Fault("it takes integers, not float64");
    return onFloats(Number(a), Number(b));
  });
}

function numberOf(value: Value): bigint | number {
  const number = typeof value === "number" ? value : integerOf(value);
  if (number === undefined) throw new Fault(`it takes numbers, not ${typeOf(value)}`);
  return number;
}

function isUnsigned(value: Value): boolean {
  return value instanceof Integer && value.unsigned;
}

function widened(value: Value): Value {
  const number = numberOf(value);
  return typeof number === "number" ? number : isUnsigned(value) ? uint64(number) : int64(number);
}
