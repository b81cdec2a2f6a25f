// Sprig's functions that give something else in every pass.
import { randomBelow, shuffled } from "@drover/base";
import { encodeBase64 } from "../encodings/bases.js";
import { Fault } from "../errors.js";
import { exactInt, fixed, type Functions, int, string, type TemplateFunction } from "../execution/define.js";
import type { PassContext } from "../pass.js";
import { type Bytes, toBytes } from "../values/bytes.js";
import { checkLength, type Work } from "../values/meter.js";
import { split } from "../values/strings.js";

const ALL_BYTES = toBytes(Uint8Array.from({ length: 256 }, (_, byte) => byte));
const BYTES_PER_DRAW = 256;
const STEPS_PER_DRAW = 20;

export const chanceFunctions: Functions<PassContext> = {
  randAlpha: textOf(/[A-Za-z]/g),
  randAlphaNum: textOf(/[A-Za-z\d]/g),
  randNumeric: textOf(/\d/g),
  randAscii: textOf(/[ -~]/g),
  randBytes: fixed([int], function* (count, context) {
    return encodeBase64(yield* drawn(count, ALL_BYTES, context));
  }),
  uuidv4: fixed([], ({ pass }) => pass.surroundings.random.uuid()),
  randInt: fixed([exactInt, exactInt], (least, end, { pass }) => {
    if (end <= least) throw new Fault("the upper bound must be above the lower");
    return least + BigInt(randomBelow(pass.surroundings.random, Number(end - least)));
  }),
  shuffle: fixed([string], function* (text, { pass, meter }) {
    return shuffled(pass.surroundings.random, yield* split(text, "", meter)).join("");
  }),
};

function textOf(characters: RegExp): TemplateFunction<PassContext> {
  const alphabet = ALL_BYTES.match(characters)?.join("") ?? "";
  return fixed([int], (count, context) => drawn(count, alphabet, context));
}

/** People make passwords with these, so it draws bytes that are fit for keys, and drops those that would favour a character. */
function* drawn(count: number, alphabet: Bytes, { pass, meter }: PassContext): Work<Bytes> {
  if (count < 0) throw new Fault("the count cannot be negative");
  checkLength(count);
  const fair = 256 - (256 % alphabet.length);
  let text = "";
  while (text.length < count) {
    const bytes = pass.surroundings.random.bytes(BYTES_PER_DRAW).filter((byte) => byte < fair);
    text += toBytes(bytes.map((byte) => alphabet.charCodeAt(byte % alphabet.length)));
    if (meter.tick(STEPS_PER_DRAW)) yield;
  }
  return text.slice(0, count);
}
