// Base 64 and base 32, as strict as Go's. A decoder gives the bytes, or the offset at which the text goes wrong.
import { Builder } from "../values/builder.js";
import { type Bytes, toBuffer, toBytes } from "../values/bytes.js";
import type { Meter, Work } from "../values/meter.js";
import { replaceAll } from "../values/strings.js";

const BASE32 = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";

export function encodeBase64(bytes: Bytes, alphabet: "base64" | "base64url" = "base64"): Bytes {
  const text = toBuffer(bytes).toString(alphabet);
  return text.padEnd(4 * Math.ceil(text.length / 4), "=");
}

export function* decodeBase64(
  text: Bytes,
  meter: Meter,
  alphabet: "base64" | "base64url" = "base64",
): Work<Bytes | number> {
  const end = text.search(alphabet === "base64" ? /[^A-Za-z\d+/\r\n]|$/ : /[^\w\r\n-]|$/);
  const digits = yield* withoutLineBreaks(text.slice(0, end), meter);
  const partial = digits.length % 4;
  if (end === text.length && partial > 0) return end - partial;
  if (end < text.length && (text[end] !== "=" || partial < 2)) return end;
  const after = (offset: number): number => offset + text.slice(offset).search(/[^\r\n]|$/);
  let next = after(end + Math.min(1, partial));
  if (partial === 2) {
    if (text[next] !== "=") return next === text.length ? next : next - 1;
    next = after(next + 1);
  }
  return next < text.length ? next : toBytes(Buffer.from(digits, "base64"));
}

export function* encodeBase32(bytes: Bytes, meter: Meter): Work<Bytes> {
  const result = new Builder();
  for (let at = 0; at < bytes.length; at += 5) {
    const group = bytes.slice(at, at + 5);
    const digits = toBuffer(group.padEnd(5, "\0")).readUIntBE(0, 5).toString(32).padStart(8, "0");
    const used = digits.slice(0, Math.ceil((group.length * 8) / 5));
    result.add(
      Array.from(used, (digit) => BASE32[parseInt(digit, 32)])
        .join("")
        .padEnd(8, "="),
    );
    if (meter.tick(8)) yield;
  }
  return result.finish();
}

export function* decodeBase32(written: Bytes, meter: Meter): Work<Bytes | number> {
  const text = yield* withoutLineBreaks(written, meter);
  const end = text.search(/[^A-Z2-7]|$/);
  const mistake = base32PaddingMistake(text, end);
  if (mistake !== undefined) return mistake;
  const result = new Builder();
  for (let at = 0; at < end; at += 8) {
    const digits = Array.from(text.slice(at, Math.min(end, at + 8)), (digit) =>
      BASE32.indexOf(digit).toString(32),
    );
    const group = Buffer.alloc(5);
    group.writeUIntBE(parseInt(digits.join("").padEnd(8, "0"), 32), 0, 5);
    result.add(group.toString("latin1", 0, Math.floor((digits.length * 5) / 8)));
    if (meter.tick(8)) yield;
  }
  return result.finish();
}

function base32PaddingMistake(text: Bytes, end: number): number | undefined {
  const partial = end % 8;
  if (end === text.length) return partial === 0 ? undefined : end - partial;
  if (text[end] !== "=" || partial < 2 || text.length - end > 8) return end;
  const padding = text.slice(end, end + 8 - partial);
  if (padding.length < 8 - partial) return text.length;
  if (/[^=]/.test(padding)) return end + padding.search(/[^=]/) - 1;
  return partial === 3 || partial === 6 ? end : undefined;
}

function* withoutLineBreaks(text: Bytes, meter: Meter): Work<Bytes> {
  return yield* replaceAll(yield* replaceAll(text, "\r", "", meter), "\n", "", meter);
}
