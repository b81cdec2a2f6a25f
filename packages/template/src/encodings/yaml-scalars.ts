// What an unquoted scalar means in Nomad's YAML, which is mostly version 1.1: `yes` is true, and `017` is 15.
import { fitsInt, MAX_UINT, readFloat, readInteger } from "../values/numerals.js";
import { uint64, type Value } from "../values/value.js";

const spellings = (words: string, value: Value): [string, Value][] =>
  words.split(" ").map((word) => [word, value]);

const WORDS = new Map([
  ...spellings("y Y yes Yes YES true True TRUE on On ON", true),
  ...spellings("n N no No NO false False FALSE off Off OFF", false),
  ...spellings(" ~ null Null NULL", null),
  ...spellings(".nan .NaN .NAN", NaN),
  ...spellings(".inf .Inf .INF +.inf +.Inf +.INF", Infinity),
  ...spellings("-.inf -.Inf -.INF", -Infinity),
]);

const LONGEST_NUMBER = 1000;

/** Gives `undefined` for one that is a string. */
export function meaningOf(plain: string): Value | undefined {
  if (plain.length > LONGEST_NUMBER) return undefined;
  if (!/^(?:[+-]\.?[\d_]|\.?\d)/.test(plain)) return WORDS.get(plain);
  const digits = plain.replaceAll("_", "");
  const integer = readInteger(digits);
  if (integer !== undefined && fitsInt(integer)) return integer;
  if (integer !== undefined && integer > 0 && integer <= MAX_UINT) return uint64(integer);
  return /^[\d.eE+-]+$/.test(digits) ? readFloat(digits) : undefined;
}
