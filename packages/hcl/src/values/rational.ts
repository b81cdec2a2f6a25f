// HCL's numbers have arbitrary precision: `0.1 + 0.2` is `0.3`, and large integers keep every digit.
import { Fault } from "../fault.js";
import { MAX_DIGITS } from "../limits.js";

const BOUND = 10n ** BigInt(MAX_DIGITS);
/** Digits written of a fraction that never ends: as many as Nomad's 512 bits hold. */
const PRECISION = 154;

/** An exact fraction in lowest terms. */
export class Rational {
  readonly numerator: bigint;
  /** Always positive. */
  readonly denominator: bigint;

  constructor(numerator: bigint, denominator = 1n) {
    if (denominator === 0n) throw new Fault("Cannot divide by zero.");
    const divisor = denominator === 1n ? 1n : gcd(numerator, denominator) * (denominator < 0n ? -1n : 1n);
    this.numerator = numerator / divisor;
    this.denominator = denominator / divisor;
    if (magnitude(this.numerator) >= BOUND || this.denominator >= BOUND) throw outOfRange();
  }

  /** The decimal that a double prints as. */
  static of(value: number): Rational {
    if (Number.isSafeInteger(value)) return new Rational(BigInt(value));
    const parsed = Rational.parse(String(value));
    if (parsed === undefined) throw new Fault("The result is not a finite number.");
    return parsed;
  }

  static parse(text: string): Rational | undefined {
    const [, sign = "", whole = "", fraction = "", exponent = "0"] =
      /^([+-]?)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+))?$/.exec(text) ?? [];
    if (whole === "" && fraction === "") return undefined;
    const power = Number(exponent) - fraction.length;
    if (whole.length + fraction.length > MAX_DIGITS || Math.abs(power) > MAX_DIGITS) throw outOfRange();
    return new Rational(...scaled(BigInt(sign + whole + fraction), 1n, power));
  }

  get isInteger(): boolean {
    return this.denominator === 1n;
  }

  get sign(): number {
    return Math.sign(Number(this.numerator));
  }

  plus({ numerator, denominator }: Rational): Rational {
    return new Rational(
      this.numerator * denominator + numerator * this.denominator,
      this.denominator * denominator,
    );
  }

  minus(other: Rational): Rational {
    return this.plus(other.negated());
  }

  times({ numerator, denominator }: Rational): Rational {
    return new Rational(this.numerator * numerator, this.denominator * denominator);
  }

  dividedBy({ numerator, denominator }: Rational): Rational {
    return new Rational(this.numerator * denominator, this.denominator * numerator);
  }

  /** Has the sign of the dividend. As in Nomad, a divisor of zero leaves it whole. */
  remainder({ numerator, denominator }: Rational): Rational {
    if (numerator === 0n) return this;
    return new Rational(
      (this.numerator * denominator) % (numerator * this.denominator),
      this.denominator * denominator,
    );
  }

  negated(): Rational {
    return new Rational(-this.numerator, this.denominator);
  }

  abs(): Rational {
    return this.sign < 0 ? this.negated() : this;
  }

  floor(): Rational {
    return new Rational(this.numerator / this.denominator - (this.sign < 0 && !this.isInteger ? 1n : 0n));
  }

  compare({ numerator, denominator }: Rational): number {
    return Math.sign(Number(this.numerator * denominator - numerator * this.denominator));
  }

  /** The nearest double. */
  toNumber(): number {
    return Number(this.isInteger ? this.numerator : this.toString());
  }

  /** With this many decimal places, a tie going to the even digit. */
  toFixed(places: number): string {
    const digits = String(this.#rounded(places)).padStart(places + 1, "0");
    const point = digits.length - places;
    return `${this.sign < 0 ? "-" : ""}${digits.slice(0, point)}${places > 0 ? "." : ""}${digits.slice(point)}`;
  }

  /** The first `count` significant digits, rounded, and the power of ten of the first. */
  significant(count = PRECISION): { digits: string; exponent: number } {
    if (this.sign === 0) return { digits: "0".repeat(count), exponent: 0 };
    const exponent = this.#exponent();
    const digits = String(this.#rounded(count - 1 - exponent));
    return { digits: digits.slice(0, count), exponent: exponent + digits.length - count };
  }

  /** In plain decimal notation, with no exponent. */
  toString(): string {
    if (this.isInteger) return String(this.numerator);
    const text = this.toFixed(Math.max(1, PRECISION - 1 - this.#exponent()));
    return withoutTrailingZeros(text).replace(/\.$/, "");
  }

  #exponent(): number {
    const top = magnitude(this.numerator);
    const estimate = String(top).length - String(this.denominator).length;
    const [numerator, denominator] = scaled(top, this.denominator, -estimate);
    return numerator < denominator ? estimate - 1 : estimate;
  }

  #rounded(power: number): bigint {
    const [numerator, denominator] = scaled(magnitude(this.numerator), this.denominator, power);
    const quotient = numerator / denominator;
    const excess = 2n * (numerator % denominator) - denominator;
    return excess > 0n || (excess === 0n && quotient % 2n === 1n) ? quotient + 1n : quotient;
  }
}

export function withoutTrailingZeros(digits: string): string {
  let end = digits.length;
  while (digits[end - 1] === "0") end--;
  return digits.slice(0, end);
}

function scaled(numerator: bigint, denominator: bigint, power: number): [bigint, bigint] {
  const factor = 10n ** BigInt(Math.abs(power));
  return power < 0 ? [numerator, denominator * factor] : [numerator * factor, denominator];
}

function magnitude(value: bigint): bigint {
  return value < 0n ? -value : value;
}

function gcd(a: bigint, b: bigint): bigint {
  while (b !== 0n) [a, b] = [b, a % b];
  return magnitude(a);
}

function outOfRange(): Fault {
  return new Fault(`This number needs more than the limit of ${MAX_DIGITS} digits.`);
}
