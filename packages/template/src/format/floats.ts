// Writes floats as Go does: exactly, with ties going to the even digit. `toFixed` sends them up.
import { repeat } from "../values/builder.js";

/** The number 0.`digits` × 10^`point`. Zero has no digits. */
interface Decimal {
  readonly digits: string;
  readonly point: number;
}

/**
 * A finite number without its sign, by one of the verbs `b e f g x`. Without a precision it has the fewest digits
 * that tell it from its neighbours.
 */
export function formatMagnitude(value: number, verb: string, precision?: number): string {
  const magnitude = Math.abs(value);
  if (verb === "b" || verb === "x") return binary(magnitude, verb, precision);
  const all = precision === undefined ? shortest(magnitude) : exact(magnitude);
  if (verb === "f")
    return fixed(precision === undefined ? all : rounded(all, all.point + precision), precision);
  if (verb === "e") return scientific(precision === undefined ? all : rounded(all, precision + 1), precision);
  const significant = precision === undefined ? undefined : Math.max(1, precision);
  const decimal = significant === undefined ? all : rounded(all, significant);
  const exponent = decimal.digits === "" ? 0 : decimal.point - 1;
  return exponent < -4 || exponent >= (significant ?? 6) ? scientific(decimal) : fixed(decimal);
}

/** With its sign, or as `NaN`, `+Inf` or `-Inf`. */
export function formatFloat(value: number, verb = "g", precision?: number): string {
  if (Number.isNaN(value)) return "NaN";
  if (!Number.isFinite(value)) return value > 0 ? "+Inf" : "-Inf";
  return (isNegative(value) ? "-" : "") + formatMagnitude(value, verb, precision);
}

export function isNegative(value: number): boolean {
  return value < 0 || Object.is(value, -0);
}

function shortest(magnitude: number): Decimal {
  const [mantissa = "", exponent] = magnitude.toExponential().split("e");
  return trimmed(mantissa.replace(".", ""), Number(exponent) + 1);
}

function exact(magnitude: number): Decimal {
  const { mantissa, exponent } = partsOf(magnitude);
  const digits = String(exponent < 0 ? mantissa * 5n ** BigInt(-exponent) : mantissa << BigInt(exponent));
  return trimmed(digits, digits.length + Math.min(0, exponent));
}

function trimmed(digits: string, point: number): Decimal {
  let end = digits.length;
  while (digits[end - 1] === "0") end--;
  return { digits: digits.slice(0, end), point: end === 0 ? 0 : point };
}

function rounded(decimal: Decimal, count: number): Decimal {
  const { digits, point } = decimal;
  if (count >= digits.length) return decimal;
  if (count < 0) return trimmed("", 0);
  const [kept, rest] = [digits.slice(0, count), digits.slice(count)];
  if (rest < "5" || (rest === "5" && BigInt(kept) % 2n === 0n)) return trimmed(kept, point);
  const raised = String(BigInt(kept) + 1n);
  return trimmed(raised, point + raised.length - count);
}

function fixed({ digits, point }: Decimal, places = Math.max(0, digits.length - point)): string {
  const whole = point > 0 ? digits.slice(0, point).padEnd(point, "0") : "0";
  return whole + fraction(point < 0 ? "0".repeat(-point) + digits : digits.slice(point), places);
}

function scientific({ digits, point }: Decimal, places = Math.max(0, digits.length - 1)): string {
  return `${digits[0] ?? "0"}${fraction(digits.slice(1), places)}e${signed(digits ? point - 1 : 0, 2)}`;
}

function fraction(digits: string, places: number): string {
  return places === 0 ? "" : `.${digits}${repeat("0", places - digits.length)}`;
}

function signed(exponent: number, width: number): string {
  return (exponent < 0 ? "-" : "+") + String(Math.abs(exponent)).padStart(width, "0");
}

/** The number is `mantissa` × 2^`exponent`. */
function partsOf(magnitude: number): { mantissa: bigint; exponent: number } {
  const [bits = 0n] = new BigUint64Array(Float64Array.of(magnitude).buffer);
  const [biased, stored] = [Number(bits >> 52n), BigInt.asUintN(52, bits)];
  return { mantissa: biased === 0 ? stored : stored | (1n << 52n), exponent: Math.max(1, biased) - 1075 };
}

function binary(magnitude: number, verb: string, precision?: number): string {
  let { mantissa, exponent } = partsOf(magnitude);
  if (verb === "b") return `${mantissa}p${signed(exponent, 1)}`;
  if (mantissa === 0n) return `0x0${fraction("", precision ?? 0)}p+00`;
  const shift = 53 - mantissa.toString(2).length;
  [mantissa, exponent] = [mantissa << BigInt(shift), exponent - shift + 52];
  if (precision !== undefined && precision < 13) {
    const dropped = BigInt(52 - 4 * precision);
    const odd = (mantissa >> dropped) & 1n;
    mantissa = ((mantissa + (1n << (dropped - 1n)) - 1n + odd) >> dropped) << dropped;
    if (mantissa >> 53n) [mantissa, exponent] = [mantissa >> 1n, exponent + 1];
  }
  const { digits } = trimmed(mantissa.toString(16).slice(1), 0);
  return `0x1${fraction(digits, precision ?? digits.length)}p${signed(exponent, 2)}`;
}
