import { isUtf8 } from "node:buffer";

/** Orders by code unit, the same on every machine, unlike `localeCompare`. */
export function compareText(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}

/** In double quotes, with control characters escaped: how messages show users' text. */
export function quote(text: string): string {
  // JSON leaves these as they are, and terminals obey some of them.
  return JSON.stringify(text).replace(/[\x7f-\x9f]/g, (one) => `\\u00${one.charCodeAt(0).toString(16)}`);
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** Comparing two words takes the product of their lengths. */
const LONGEST_MISSPELLING = 64;

/** The candidate that `word` most likely misspells, if any is close. */
export function closest(word: string, candidates: Iterable<string>): string | undefined {
  if (word.length > LONGEST_MISSPELLING) return undefined;
  let best: string | undefined;
  let bestDistance = Math.min(3, Math.ceil(word.length / 2));
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - word.length) >= bestDistance) continue;
    const distance = editDistance(word.toLowerCase(), candidate.toLowerCase());
    if (distance < bestDistance) [best, bestDistance] = [candidate, distance];
  }
  return best;
}

/** Swapping two neighbours, the commonest slip, counts as one edit. */
function editDistance(a: string, b: string): number {
  const rows = [Array.from({ length: b.length + 1 }, (_, j) => j)];
  const cell = (i: number, j: number): number => rows[i]?.[j] ?? Infinity;
  for (let i = 1; i <= a.length; i++) {
    const row = (rows[i] = [i]);
    for (let j = 1; j <= b.length; j++) {
      const swapped = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      row[j] = Math.min(
        cell(i - 1, j) + 1,
        cell(i, j - 1) + 1,
        cell(i - 1, j - 1) + (a[i - 1] === b[j - 1] ? 0 : 1),
        swapped ? cell(i - 2, j - 2) + 1 : Infinity,
      );
    }
  }
  return cell(a.length, b.length);
}

/** A file as editors save it: UTF-8 or UTF-16. It is `lossy` if some bytes were not text. */
export function decodeText(content: Uint8Array): { text: string; lossy: boolean } {
  const bytes = Buffer.from(content);
  const encoding = encodingOf(bytes);
  if (encoding === "utf-8") return { text: bytes.toString("utf8"), lossy: !isUtf8(bytes) };
  return { text: (encoding === "utf-16be" ? bytes.swap16() : bytes).toString("utf16le"), lossy: false };
}

export function encodingOf(bytes: Uint8Array): "utf-8" | "utf-16be" | "utf-16le" {
  const [first, second] = bytes;
  if (bytes.length % 2 === 1) return "utf-8";
  // With no byte order mark, the zero half of an opening ASCII character gives UTF-16 away.
  if ((first === 0xfe && second === 0xff) || first === 0) return "utf-16be";
  return (first === 0xff && second === 0xfe) || second === 0 ? "utf-16le" : "utf-8";
}

/** Whether a text is those parts in order, with anything between them. */
export function hasInOrder(text: string, [first = "", ...rest]: readonly string[]): boolean {
  const last = rest.pop();
  if (last === undefined) return text === first;
  if (!text.startsWith(first)) return false;
  let at = first.length;
  for (const part of rest) {
    at = text.indexOf(part, at);
    if (at < 0) return false;
    at += part.length;
  }
  return text.slice(at).endsWith(last);
}
