import { Fault } from "../errors.js";
import {
  anything,
  exactInt,
  fixed,
  float,
  type Functions,
  int,
  string,
  type TemplateFunction,
  variadic,
} from "../execution/define.js";
import { display } from "../format/print.js";
import { divisor } from "../functions/numbers.js";
import { clamped } from "../time/values.js";
import type { Meter } from "../values/meter.js";
import { fitsInt, readDecimal } from "../values/numerals.js";
import { int64, List } from "../values/value.js";
import { looseFloat, looseInteger } from "./conversions.js";

/** `digits` × 10^`exponent`. Sprig's float arithmetic is decimal, so 0.1 and 0.2 make 0.3. */
interface Decimal {
  readonly digits: bigint;
  readonly exponent: number;
}

const QUOTIENT_PLACES = 16;
const MOST_OPERANDS = 100;

const max = integerFold((a, b) => (a > b ? a : b));

export const numberFunctions: Functions = {
  int: fixed([looseInteger], (value) => value),
  int64: fixed([looseInteger], int64),
  float64: fixed([looseFloat], (value) => value),
  atoi: fixed([string], (text) => clamped(readDecimal(text) ?? 0n)),
  toDecimal: fixed([anything], function* (value, { meter }) {
    const [, sign, digits = "0"] =
      /^([+-]?)0*([0-7]{1,22})$/.exec((yield* display(value, meter)).slice(0, 100)) ?? [];
    const number = BigInt(`0o${digits}`) * (sign === "-" ? -1n : 1n);
    return int64(fitsInt(number) ? number : 0n);
  }),

  add: variadic([], looseInteger, (values) => int64(values.reduce((a, b) => a + b, 0n))),
  add1: fixed([looseInteger], (value) => int64(value + 1n)),
  sub: fixed([looseInteger, looseInteger], (a, b) => int64(a - b)),
  mul: integerFold((a, b) => BigInt.asIntN(64, a * b)),
  div: fixed([looseInteger, looseInteger], (a, b) => int64(a / divisor(b))),
  mod: fixed([looseInteger, looseInteger], (a, b) => int64(a % divisor(b))),
  max,
  biggest: max,
  min: integerFold((a, b) => (a < b ? a : b)),

  addf: variadic([], looseFloat, (values, { meter }) => inDecimal(0, values, sum, meter)),
  add1f: fixed([looseFloat], (value, { meter }) => inDecimal(value, [1], sum, meter)),
  subf: decimalFold((a, b) => sum(a, { ...b, digits: -b.digits })),
  mulf: decimalFold((a, b) => ({ digits: a.digits * b.digits, exponent: a.exponent + b.exponent })),
  divf: decimalFold(quotient),
  maxf: variadic([looseFloat], looseFloat, (first, rest) => rest.reduce((a, b) => Math.max(a, b), first)),
  minf: variadic([looseFloat], looseFloat, (first, rest) => rest.reduce((a, b) => Math.min(a, b), first)),
  floor: fixed([looseFloat], (value) => Math.floor(value)),
  ceil: fixed([looseFloat], (value) => Math.ceil(value)),
  // As in Sprig, the fraction of a negative number is negative, so that always goes down.
  round: variadic([looseFloat, int], float, (value, places, [threshold = 0.5]) => {
    const scale = Number(`1e${places}`);
    const scaled = value * scale;
    return (scaled % 1 >= threshold ? Math.ceil(scaled) : Math.floor(scaled)) / scale;
  }),

  until: fixed([exactInt], (end, { meter }) => new List(steps(0n, end, end < 0 ? -1n : 1n, meter), "int")),
  untilStep: fixed(
    [exactInt, exactInt, exactInt],
    (start, end, step, { meter }) => new List(steps(start, end, step, meter), "int"),
  ),
  seq: variadic([], exactInt, (args, { meter }) => {
    const last = args.at(-1);
    if (last === undefined || args.length > 3) return "";
    const first = args.length > 1 ? (args[0] ?? 1n) : 1n;
    const direction = last < first ? -1n : 1n;
    return steps(first, last + direction, args.length === 3 ? (args[1] ?? 0n) : direction, meter).join(" ");
  }),
};

function integerFold(combine: (a: bigint, b: bigint) => bigint): TemplateFunction {
  return variadic([looseInteger], looseInteger, (first, rest) =>
    int64(rest.reduce((a, b) => combine(a, b), first)),
  );
}

/** Up to `end`, and without it. A step that leads away from it gives nothing. */
function steps(start: bigint, end: bigint, step: bigint, meter: Meter): bigint[] {
  const sign = step < 0 ? -1n : 1n;
  const length = step === 0n ? 0 : Math.max(0, Number((end - start + step - sign) / step));
  meter.reserve(length);
  meter.spend(length / 2);
  return Array.from({ length }, (_, index) => start + BigInt(index) * step);
}

function decimalFold(combine: (a: Decimal, b: Decimal) => Decimal): TemplateFunction {
  return variadic([looseFloat], looseFloat, (first, rest, { meter }) =>
    inDecimal(first, rest, combine, meter),
  );
}

function inDecimal(
  first: number,
  rest: readonly number[],
  combine: (a: Decimal, b: Decimal) => Decimal,
  meter: Meter,
): number {
  // Each operand can add hundreds of digits.
  if (rest.length > MOST_OPERANDS) throw new Fault(`it takes at most ${MOST_OPERANDS} numbers`);
  meter.spend((3 + rest.length) ** 2);
  const { digits, exponent } = rest.map(decimalOf).reduce((a, b) => combine(a, b), decimalOf(first));
  return Number(`${digits}e${exponent}`);
}

function decimalOf(value: number): Decimal {
  if (!Number.isFinite(value)) throw new Fault("it takes finite numbers");
  const [whole = "", fraction = "", exponent] =
    value
      .toExponential()
      .match(/^(-?\d)\.?(\d*)e(.*)$/)
      ?.slice(1) ?? [];
  return { digits: BigInt(whole + fraction), exponent: Number(exponent) - fraction.length };
}

const scaled = (digits: bigint, places: number): bigint => digits * 10n ** BigInt(Math.max(0, places));

function sum(a: Decimal, b: Decimal): Decimal {
  const gap = a.exponent - b.exponent;
  return {
    digits: scaled(a.digits, gap) + scaled(b.digits, -gap),
    exponent: Math.min(a.exponent, b.exponent),
  };
}

/** Halves go away from zero. */
function quotient(a: Decimal, b: Decimal): Decimal {
  const shift = a.exponent - b.exponent + QUOTIENT_PLACES;
  const doubled = (2n * scaled(a.digits, shift)) / divisor(scaled(b.digits, -shift));
  return { digits: doubled / 2n + (doubled % 2n), exponent: -QUOTIENT_PLACES };
}
