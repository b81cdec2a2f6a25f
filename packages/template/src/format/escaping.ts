// Makes text safe inside HTML, JavaScript strings and URLs.
import { replaceEach } from "../values/builder.js";
import { type Bytes, codeOf, hex, WIDE_RUNE } from "../values/bytes.js";
import type { Meter, Work } from "../values/meter.js";
import { isPrintable } from "./quoting.js";

const ENTITIES = new Map(
  Object.entries({
    '"': "&#34;",
    "'": "&#39;",
    "&": "&amp;",
    "<": "&lt;",
    ">": "&gt;",
    "\0": "\xef\xbf\xbd",
  }),
);
const UNSAFE_IN_HTML = new RegExp(`[${[...ENTITIES.keys()].join("")}]`, "g");
const UNSAFE_IN_JS = new RegExp(`${WIDE_RUNE}|[\\\\'"<>&=]|[^ -\\xff]`, "g");

export function escapeHtml(text: Bytes, meter: Meter): Work<Bytes> {
  return replaceEach(text, UNSAFE_IN_HTML, meter, (mark) => ENTITIES.get(mark) ?? mark);
}

export function escapeJs(text: Bytes, meter: Meter): Work<Bytes> {
  return replaceEach(text, UNSAFE_IN_JS, meter, (rune) => {
    if ("\\'\"".includes(rune)) return `\\${rune}`;
    return rune.length > 1 && isPrintable(codeOf(rune)) ? rune : `\\u${hex(codeOf(rune), 4).toUpperCase()}`;
  });
}

export function escapeQuery(text: Bytes, meter: Meter): Work<Bytes> {
  return replaceEach(text, /[^\w.~-]/g, meter, (byte) => (byte === " " ? "+" : percentEncoded(byte)));
}

export function percentEncoded(byte: Bytes): Bytes {
  return `%${hex(byte.charCodeAt(0), 2).toUpperCase()}`;
}
