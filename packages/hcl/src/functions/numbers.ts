import { quote } from "@drover/base";
import { Fault } from "../fault.js";
import { asInteger, asNumber, asString } from "../values/coerce.js";
import { Rational } from "../values/rational.js";
import { fixed, type Functions, variadic } from "./define.js";

const DIGITS = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

export const numberFunctions: Functions = {
  abs: fixed([asNumber], (number) => number.abs()),
  ceil: fixed([asNumber], (number) => number.negated().floor().negated()),
  floor: fixed([asNumber], (number) => number.floor()),
  log: fixed([asNumber, asNumber], (number, base) =>
    Rational.of(Math.log(number.toNumber()) / Math.log(base.toNumber())),
  ),
  max: variadic([], { each: asNumber, min: 1 }, (numbers) =>
    numbers.reduce((a, b) => (a.compare(b) < 0 ? b : a)),
  ),
  min: variadic([], { each: asNumber, min: 1 }, (numbers) =>
    numbers.reduce((a, b) => (a.compare(b) > 0 ? b : a)),
  ),
  parseint: fixed([asString, asInteger], parseInteger),
  pow: fixed([asNumber, asNumber], (base, power) => Rational.of(base.toNumber() ** power.toNumber())),
  signum: fixed([asNumber], (number) => Rational.of(number.sign)),
};

function parseInteger(text: string, base: number): Rational {
  if (base < 2 || base > DIGITS.length) throw new Fault(`The base must be from 2 to ${DIGITS.length}.`);
  const unsigned = text.replace(/^[+-]/, "");
  const digits = Array.from(base <= 36 ? unsigned.toLowerCase() : unsigned, (digit) => DIGITS.indexOf(digit));
  if (digits.length === 0 || digits.some((digit) => digit < 0 || digit >= base)) {
    throw new Fault(`${quote(text)} is not an integer in base ${base}.`);
  }
  const total = digits.reduce(
    (sum, digit) => new Rational(sum.numerator * BigInt(base) + BigInt(digit)),
    Rational.of(0),
  );
  return text.startsWith("-") ? total.negated() : total;
}
