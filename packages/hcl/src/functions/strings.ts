import { Fault } from "../fault.js";
import { ELEMENT_WEIGHT } from "../limits.js";
import { asInteger, asString, asStrings } from "../values/coerce.js";
import { Rational } from "../values/rational.js";
import { checkWeight, list } from "../values/value.js";
import { characters } from "./characters.js";
import { fixed, type Functions, variadic } from "./define.js";

export const stringFunctions: Functions = {
  chomp: fixed([asString], (text) => trimEnd(text, new Set("\r\n"))),
  indent: fixed([asInteger, asString], (spaces, text) => {
    if (spaces < 0) throw new Fault("The number of spaces cannot be negative.");
    return join(text.split("\n"), `\n${" ".repeat(checkWeight(spaces))}`);
  }),
  join: variadic([asString], { each: asStrings, min: 1 }, (lists, separator) =>
    join(lists.flat(), separator),
  ),
  lower: fixed([asString], (text) => recase(text, (letter) => letter.toLowerCase())),
  replace: fixed([asString, asString, asString], (text, old, replacement) =>
    join(old === "" ? ["", ...Array.from(text), ""] : text.split(old), replacement),
  ),
  split: fixed([asString, asString], (separator, text) => {
    const pieces = separator === "" ? Array.from(text) : text.split(separator);
    checkWeight(pieces.length * ELEMENT_WEIGHT);
    return list(pieces);
  }),
  strlen: fixed([asString], (text) => Rational.of(characters(text).length)),
  strrev: fixed([asString], reverseText),
  substr: fixed([asString, asInteger, asInteger], (text, offset, length) =>
    characters(text)
      .slice(offset)
      .slice(0, length < 0 ? undefined : length)
      .join(""),
  ),
  title: fixed([asString], (text) => text.replace(/(?<=^|[^\w\P{ASCII}]|\s)\p{L}/gu, upper)),
  trim: fixed([asString, asString], (text, cutset) => {
    const unwanted = new Set(cutset);
    const points = Array.from(trimEnd(text, unwanted));
    return points
      .slice(
        Math.max(
          0,
          points.findIndex((point) => !unwanted.has(point)),
        ),
      )
      .join("");
  }),
  trimprefix: fixed([asString, asString], (text, prefix) =>
    text.startsWith(prefix) ? text.slice(prefix.length) : text,
  ),
  trimspace: fixed([asString], (text) => text.trim()),
  trimsuffix: fixed([asString, asString], (text, suffix) =>
    text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text,
  ),
  upper: fixed([asString], upper),
};

export function reverseText(text: string): string {
  return characters(text).reverse().join("");
}

function join(pieces: readonly string[], separator: string): string {
  checkWeight(pieces.length * separator.length);
  return pieces.join(separator);
}

function trimEnd(text: string, unwanted: ReadonlySet<string>): string {
  const points = Array.from(text);
  return points.slice(0, points.findLastIndex((point) => !unwanted.has(point)) + 1).join("");
}

function upper(text: string): string {
  return recase(text, (letter) => letter.toUpperCase());
}

/** Changes case a letter at a time, leaving one such as `ß` that would become two. */
function recase(text: string, change: (letters: string) => string): string {
  return text.replace(/[a-zA-Z]+|\P{ASCII}/gu, (letters) => {
    const changed = change(letters);
    return changed.length === letters.length ? changed : letters;
  });
}
