import { decodeBase32, decodeBase64, encodeBase32, encodeBase64 } from "../encodings/bases.js";
import { hexDigest } from "../encodings/hashes.js";
import { Fault } from "../errors.js";
import { anything, exactInt, fixed, type Functions, int, string, variadic } from "../execution/define.js";
import { display } from "../format/print.js";
import { quoted } from "../format/quoting.js";
import { marginOf } from "../functions/text.js";
import { Builder, joined, repeat } from "../values/builder.js";
import type { Bytes } from "../values/bytes.js";
import { checkLength, type Meter, type Work } from "../values/meter.js";
import { sorted } from "../values/order.js";
import {
  find,
  replaceAll,
  split,
  trimAny,
  trimSpace,
  withoutPrefix,
  withoutSuffix,
} from "../values/strings.js";
import { Mapping, STRING_MAP, strings } from "../values/value.js";
import { displayAll, toStrings } from "./conversions.js";

const trimAll = fixed([string, string], (cutset, text, { meter }) => trimAny(cutset, text, meter));

export const stringFunctions: Functions = {
  hello: fixed([], () => "Hello!"),
  toString: fixed([anything], (value, { meter }) => display(value, meter)),
  trim: fixed([string], (text, { meter }) => trimSpace(text, meter)),
  trimAll,
  trimall: trimAll,
  trimPrefix: fixed([string, string], withoutPrefix),
  trimSuffix: fixed([string, string], withoutSuffix),
  contains: fixed([string, string], function* (needle, text, { meter }) {
    return (yield* find(text, needle, meter)) >= 0;
  }),
  hasPrefix: fixed([string, string], (prefix, text) => text.startsWith(prefix)),
  hasSuffix: fixed([string, string], (suffix, text) => text.endsWith(suffix)),
  replace: fixed([string, string, string], (old, replacement, text, { meter }) =>
    replaceAll(text, old, replacement, meter),
  ),
  plural: fixed([string, string, exactInt], (one, many, count) => (count === 1n ? one : many)),
  repeat: fixed([int, string], (count, text) => {
    if (count < 0) throw new Fault("the count cannot be negative");
    return repeat(text, count);
  }),

  trunc: fixed([int, string], (count, text) => (count < 0 ? text.slice(count) : text.slice(0, count))),
  substr: fixed([int, int, string], (start, end, text) => {
    const to = start >= 0 && (end < 0 || end > text.length) ? text.length : end;
    if (Math.max(0, start) > to || to > text.length) throw new Fault("index out of range");
    return text.slice(Math.max(0, start), to);
  }),
  abbrev: fixed([int, string], (width, text) => abbreviated(text, 0, width)),
  abbrevboth: fixed([int, int, string], (offset, width, text) =>
    offset > 0 && width < 7 ? text : abbreviated(text, offset, width),
  ),

  indent: fixed([int, string], (spaces, text, { meter }) => indented(text, spaces, meter)),
  nindent: fixed([int, string], function* (spaces, text, { meter }) {
    return `\n${yield* indented(text, spaces, meter)}`;
  }),
  wrap: fixed([int, string], (width, text, { meter }) =>
    wrapped(text, Math.max(1, width), "\n", false, meter),
  ),
  wrapWith: fixed([int, string, string], (width, end, text, { meter }) =>
    wrapped(text, Math.max(1, width), end || "\n", true, meter),
  ),

  cat: variadic([], anything, function* (values, { meter }) {
    return joined(yield* displayAll(values, meter), " ");
  }),
  quote: variadic([], anything, function* (values, { meter }) {
    const result = new Builder();
    for (const text of yield* displayAll(values, meter))
      result.add((result.length > 0 ? " " : "") + (yield* quoted(text, meter)));
    return result.finish();
  }),
  squote: variadic([], anything, function* (values, { meter }) {
    return joined(
      (yield* displayAll(values, meter)).map((text) => `'${text}'`),
      " ",
    );
  }),

  splitList: fixed([string, string], function* (separator, text, { meter }) {
    return strings(yield* split(text, separator, meter));
  }),
  split: fixed([string, string], (separator, text, { meter }) => splitToFields(text, separator, -1, meter)),
  splitn: fixed([string, int, string], (separator, most, text, { meter }) =>
    splitToFields(text, separator, most, meter),
  ),
  join: fixed([string, anything], function* (separator, values, { meter }) {
    return joined(yield* toStrings(values, meter), separator);
  }),
  toStrings: fixed([anything], function* (values, { meter }) {
    return strings(yield* toStrings(values, meter));
  }),
  sortAlpha: fixed([anything], function* (values, { meter }) {
    return strings(yield* sorted(yield* toStrings(values ?? "<nil>", meter), (text) => text, meter));
  }),

  b64enc: fixed([string], (text) => encodeBase64(text)),
  b32enc: fixed([string], (text, { meter }) => encodeBase32(text, meter)),
  b64dec: fixed([string], (text, { meter }) => orComplaint(decodeBase64(text, meter), "base64")),
  b32dec: fixed([string], (text, { meter }) => orComplaint(decodeBase32(text, meter), "base32")),
  sha1sum: fixed([string], (text) => hexDigest("sha1", text)),
  sha256sum: fixed([string], (text) => hexDigest("sha256", text)),
  sha512sum: fixed([string], (text) => hexDigest("sha512", text)),
  adler32sum: fixed([string], adler32),
};

/** At most `width` bytes, which include the one at `offset`, with "..." for what is cut on either side. */
function abbreviated(text: Bytes, offset: number, width: number): Bytes {
  if (width < 4 || text.length <= width) return text;
  const room = width - 3;
  const start = Math.min(offset, text.length - room);
  if (start <= 4) return `${text.slice(0, room)}...`;
  return `...${abbreviated(text.slice(start), 0, room)}`;
}

function* indented(text: Bytes, spaces: number, meter: Meter): Work<Bytes> {
  const margin = marginOf(spaces);
  checkLength(margin.length + text.length);
  return margin + (yield* replaceAll(text, "\n", `\n${margin}`, meter));
}

/** Breaks at the last space that fits. Line breaks that are there already count as any other byte. */
function* wrapped(text: Bytes, width: number, lineEnd: Bytes, cutsWords: boolean, meter: Meter): Work<Bytes> {
  const result = new Builder();
  let start = 0;
  while (text.length - start > width) {
    if (meter.tick()) yield;
    if (text[start] === " ") {
      start++;
      continue;
    }
    const fitting = text.slice(start, start + width + 1).lastIndexOf(" ");
    const end = fitting >= 0 ? start + fitting : cutsWords ? start + width : text.indexOf(" ", start);
    if (end < 0) break;
    result.add(text.slice(start, end) + lineEnd);
    start = fitting < 0 && cutsWords ? end : end + 1;
  }
  result.add(text.slice(start));
  return result.finish();
}

/** The pieces are under the keys `_0`, `_1` and so on. */
function* splitToFields(text: Bytes, separator: Bytes, most: number, meter: Meter): Work<Mapping> {
  const fields = new Mapping([], STRING_MAP);
  for (const piece of most === 0 ? [] : yield* split(text, separator, meter, most < 0 ? Infinity : most)) {
    meter.put(fields, `_${fields.entries.size}`, piece);
    if (meter.tick()) yield;
  }
  return fields;
}

/** Sprig gives the error as if it were the result. */
function* orComplaint(decoding: Work<Bytes | number>, name: string): Work<Bytes> {
  const bytes = yield* decoding;
  return typeof bytes === "number" ? `illegal ${name} data at input byte ${bytes}` : bytes;
}

function adler32(text: Bytes): Bytes {
  let [low, high] = [1, 0];
  for (let at = 0; at < text.length; at++) {
    low = (low + text.charCodeAt(at)) % 65_521;
    high = (high + low) % 65_521;
  }
  return String(high * 65_536 + low);
}
