// Go's strings are bytes. Here they are JavaScript strings with one byte in each character, which compare,
// slice and count as Go's do. Text is converted on its way in and out.

/** A string whose every character is below 256. */
export type Bytes = string;

export const REPLACEMENT = 0xfffd;

/** The source of a pattern for one well-formed character of two bytes or more. */
export const WIDE_RUNE = String.raw`[\xc2-\xdf][\x80-\xbf]|(?:\xe0[\xa0-\xbf]|\xed[\x80-\x9f]|[\xe1-\xec\xee\xef][\x80-\xbf]|(?:\xf0[\x90-\xbf]|[\xf1-\xf3][\x80-\xbf]|\xf4[\x80-\x8f])[\x80-\xbf])[\x80-\xbf]`;

/** Matches each character, and each byte that is part of none. */
export const RUNES = new RegExp(`${WIDE_RUNE}|[^]`, "g");

export function isAscii(text: string): boolean {
  return !/[\x80-\uffff]/.test(text);
}

export function toBytes(content: string | Uint8Array): Bytes {
  if (typeof content === "string")
    return isAscii(content) ? content : Buffer.from(content).toString("latin1");
  return Buffer.from(content.buffer, content.byteOffset, content.length).toString("latin1");
}

export function toBuffer(bytes: Bytes): Buffer {
  return Buffer.from(bytes, "latin1");
}

export function toText(bytes: Bytes): string {
  return isAscii(bytes) ? bytes : toBuffer(bytes).toString();
}

/** The code point of one match of `RUNES`. */
export function codeOf(rune: Bytes): number {
  const first = rune.charCodeAt(0);
  if (rune.length === 1) return first < 0x80 ? first : REPLACEMENT;
  let code = first & (0x7f >> rune.length);
  for (let at = 1; at < rune.length; at++) code = (code << 6) | (rune.charCodeAt(at) & 0x3f);
  return code;
}

/** One match of `RUNES`, as text. */
export function characterOf(rune: Bytes): string {
  return String.fromCodePoint(codeOf(rune));
}

export function isCodePoint(code: number): boolean {
  return code >= 0 && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
}

export function runeOf(code: number): Bytes {
  return toBytes(String.fromCodePoint(isCodePoint(code) ? code : REPLACEMENT));
}

/** How many bytes the character at an offset takes. */
export function widthAt(bytes: Bytes, offset: number): number {
  if (bytes.charCodeAt(offset) < 0xc2) return 1;
  WIDE_AT.lastIndex = offset;
  return WIDE_AT.test(bytes) ? WIDE_AT.lastIndex - offset : 1;
}

const WIDE_AT = new RegExp(WIDE_RUNE, "y");

export function hex(code: number, digits: number): string {
  return code.toString(16).padStart(digits, "0");
}
