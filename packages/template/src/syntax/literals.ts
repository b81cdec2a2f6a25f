// What string, character and number literals mean. Each reader gives `undefined` for a malformed one.
import { type Bytes, codeOf, isCodePoint, runeOf, widthAt } from "../values/bytes.js";
import { MAX_UINT, MIN_INT, readFloat, readInteger } from "../values/numerals.js";
import type { NumberLiteral } from "./tree.js";

const ESCAPE = /\\(?:x[\da-fA-F]{2}|[0-3][0-7]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|[^])/g;
const LETTERS = new Map(Array.from("abfnrtv\\", (letter, index) => [letter, "\x07\b\f\n\r\t\v\\"[index]]));

/** `literal` has its quotes, which may be of any kind. */
export function readString(literal: Bytes): Bytes | undefined {
  const inside = literal.slice(1, -1);
  if (literal.startsWith("`")) return inside.replaceAll("\r", "");
  let malformed = false;
  const text = inside.replace(ESCAPE, (escape) => {
    const meaning = escape[1] === literal[0] ? literal[0] : unescaped(escape);
    malformed ||= meaning === undefined;
    return meaning ?? "";
  });
  return malformed ? undefined : text;
}

function unescaped(escape: string): Bytes | undefined {
  if (escape.length === 2) return LETTERS.get(escape.charAt(1));
  if (/^\\\d/.test(escape)) return String.fromCharCode(parseInt(escape.slice(1), 8));
  const code = parseInt(escape.slice(2), 16);
  if (escape[1] === "x") return String.fromCharCode(code);
  return isCodePoint(code) ? runeOf(code) : undefined;
}

export function readCharacter(literal: Bytes): NumberLiteral | undefined {
  const rune = readString(literal);
  if (!rune || widthAt(rune, 0) !== rune.length) return undefined;
  return whole(BigInt(rune.length === 1 ? rune.charCodeAt(0) : codeOf(rune)));
}

export function readNumber(literal: string): NumberLiteral | undefined {
  if (literal.endsWith("i")) {
    const [, first = "0", second = literal.slice(0, -1)] = /^(.*[^eEpP])([+-].*)i$/.exec(literal) ?? [];
    const [real, imaginary] = [readFloat(first), readFloat(second)];
    return real === undefined || imaginary === undefined ? undefined : inexact("complex", real, imaginary);
  }
  const integer = readInteger(literal);
  if (integer !== undefined) return integer >= MIN_INT && integer <= MAX_UINT ? whole(integer) : undefined;
  const real = /[.eEpP]/.test(literal) ? readFloat(literal) : undefined;
  return real === undefined ? undefined : inexact("float", real, 0);
}

function whole(integer: bigint): NumberLiteral {
  return { kind: "number", form: "integer", integer, real: Number(integer), imaginary: 0 };
}

function inexact(form: "float" | "complex", real: number, imaginary: number): NumberLiteral {
  const integer = Number.isInteger(real) && imaginary === 0 ? BigInt(real) : undefined;
  return { kind: "number", form, integer, real, imaginary };
}
