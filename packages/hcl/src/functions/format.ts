// `format` and `formatlist`, whose verbs follow Go's printf.
import { Fault } from "../fault.js";
import { MAX_DIGITS } from "../limits.js";
import { asBigInt, asBool, asNumber, asString } from "../values/coerce.js";
import { encodeJson } from "../values/json.js";
import { Rational, withoutTrailingZeros } from "../values/rational.js";
import { checkWeight, list, Sequence, type Value, weightOf } from "../values/value.js";
import { characters } from "./characters.js";
import { anyValue, type Functions, variadic } from "./define.js";

interface Spec {
  readonly flags: string;
  readonly width: number;
  readonly precision: number | undefined;
}

type Verb = (value: Value, spec: Spec) => string;

export const formatFunctions: Functions = {
  format: variadic([asString], { each: anyValue }, (args, template) => format(template, args)),
  formatlist: variadic([asString], { each: anyValue }, (args, template) => {
    const lengths = new Set(args.filter((arg) => arg instanceof Sequence).map(({ items }) => items.length));
    if (lengths.size > 1) throw new Fault("The lists given to formatlist differ in length.");
    const [length = 1] = lengths;
    let weight = 0;
    return list(
      Array.from({ length }, (_, index) => {
        const row = format(
          template,
          args.map((arg) => (arg instanceof Sequence ? (arg.items[index] ?? null) : arg)),
        );
        checkWeight((weight += weightOf(row) + template.length));
        return row;
      }),
    );
  }),
};

const verbs = new Map(
  Object.entries<Verb>({
    v(value, spec) {
      if (spec.flags.includes("#")) return pad(encodeJson(value), spec);
      if (value instanceof Rational) return pad((value.sign < 0 ? "-" : "") + compact(value.abs()), spec);
      return pad(typeof value === "string" ? value : encodeJson(value), spec);
    },
    t: (value, spec) => pad(String(asBool(value)), spec),
    s: (value, spec) => pad(truncate(asString(value), spec), spec),
    q: (value, spec) => pad(encodeJson(truncate(asString(value), spec)), spec),
    d: integer(10, ""),
    b: integer(2, "0b"),
    o: integer(8, "0"),
    x: integer(16, "0x"),
    X: upperCased(integer(16, "0x")),
    f: decimal((number, precision = 6) => number.toFixed(precision)),
    e: decimal(scientific),
    E: upperCased(decimal(scientific)),
    g: decimal(compact),
    G: upperCased(decimal(compact)),
  }),
);

function format(template: string, args: readonly Value[]): string {
  let [next, used, weight] = [0, 0, 0];
  const result = template.replace(
    /%([-+# 0]*)(\d*)(?:\.(\d*))?(?:\[(\d+)\])?(.?)/gsu,
    (
      whole,
      flags: string,
      width: string,
      precision: string | undefined,
      index: string | undefined,
      letter: string,
    ) => {
      if (letter === "%") return "%";
      const verb = verbs.get(letter);
      if (!verb) throw new Fault(`${whole} is not a format verb. Write %% for a percent sign.`);
      if (index !== undefined) next = Number(index) - 1;
      const value = args[next++];
      if (value === undefined) throw new Fault(`There is no value for ${whole}.`);
      used = Math.max(used, next);
      const places = precision === undefined ? undefined : checkWeight(Number(precision));
      const text = verb(value, { flags, width: checkWeight(Number(width)), precision: places });
      checkWeight((weight += text.length));
      return text;
    },
  );
  if (used < args.length) throw new Fault(`The format uses ${used} of the ${args.length} values given.`);
  return result;
}

function truncate(text: string, { precision }: Spec): string {
  return precision === undefined ? text : characters(text).slice(0, precision).join("");
}

function pad(text: string, { flags, width }: Spec): string {
  if (width === 0) return text;
  const missing = Math.max(0, width - characters(text).length);
  return flags.includes("-")
    ? text + " ".repeat(missing)
    : (flags.includes("0") ? "0" : " ").repeat(missing) + text;
}

/** Zeros go between the sign and the digits; spaces go before both. */
function padNumber(negative: boolean, prefix: string, digits: string, spec: Spec): string {
  const lead = (negative ? "-" : (["+", " "].find((flag) => spec.flags.includes(flag)) ?? "")) + prefix;
  const zeros = spec.flags.includes("0") && !spec.flags.includes("-");
  return pad(lead + (zeros ? digits.padStart(spec.width - lead.length, "0") : digits), spec);
}

function integer(radix: number, prefix: string): Verb {
  return (value, spec) => {
    const number = asBigInt(value);
    const digits = (number < 0n ? -number : number).toString(radix).padStart(spec.precision ?? 0, "0");
    return padNumber(number < 0n, spec.flags.includes("#") ? prefix : "", digits, spec);
  };
}

function decimal(write: (number: Rational, precision?: number) => string): Verb {
  return (value, spec) => {
    if ((spec.precision ?? 0) > MAX_DIGITS) throw new Fault(`A precision can be at most ${MAX_DIGITS}.`);
    const number = asNumber(value);
    return padNumber(number.sign < 0, "", write(number.abs(), spec.precision), spec);
  };
}

function upperCased(verb: Verb): Verb {
  return (value, spec) => verb(value, spec).toUpperCase();
}

function scientific(number: Rational, precision = 6): string {
  const { digits, exponent } = number.significant(precision + 1);
  const power = `${exponent < 0 ? "-" : "+"}${String(Math.abs(exponent)).padStart(2, "0")}`;
  return `${digits.slice(0, 1)}${precision > 0 ? "." : ""}${digits.slice(1)}e${power}`;
}

/** The shorter notation for the number's size, without trailing zeros. */
function compact(number: Rational, precision?: number): string {
  const { digits, exponent } = number.significant(precision === 0 ? 1 : precision);
  const places = Math.max(0, withoutTrailingZeros(digits).length - 1);
  const plain = exponent >= -4 && exponent < (precision === undefined ? 6 : digits.length);
  return plain ? number.toFixed(Math.max(0, places - exponent)) : scientific(number, places);
}
