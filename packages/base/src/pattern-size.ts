// What a pattern will cost, worked out before it is compiled: the library's own limit is over a million instructions.

/** UTF-8, with one byte in each character. */
type Bytes = string;

const PIECE = new RegExp(
  [
    String.raw`\\Q(?<quoted>[^]*?)(?:\\E|$)`,
    String.raw`(?<flags>\(\?[a-zA-Z-]*\))`,
    String.raw`\{(?<least>0|[1-9]\d*)(?:,(?<most>0|[1-9]\d*)?)?\}`,
    String.raw`\[\^?\]?(?:\[:\^?[a-z]+:\]|\\[^]|[^\]\\])*\]?`,
    String.raw`\\[pPx]\{[^{}]{0,40}\}|\\?[^]`,
  ].join("|"),
  "g",
);
const MOST_COPIES = 1000;
/** To ignore case in a range of wide characters, the compiler goes through them one by one. */
const INSTRUCTIONS_PER_FOLDED_RANGE = 500;
const INSTRUCTIONS_PER_UNICODE_CLASS = 50;

const BYTES_PER_PROGRAM = 16 * 1024;
const BYTES_PER_INSTRUCTION = 512;
/** In a program of up to this size, each instruction may get a table of all the ranges of characters in the pattern. */
const MOST_TABLES = 1000;
const BYTES_PER_RANGE = 16;
const RANGES_PER_UNICODE_CLASS = 800;

const countOf = (text: Bytes, pattern: RegExp): number => text.match(pattern)?.length ?? 0;

/** About one instruction for each character or class, with counted repeats written out. */
export function estimatedSize(pattern: Bytes): number {
  const foldsCase = /\(\?[a-zA-Z]*i/.test(pattern);
  // After a dash, "[:" starts a named class or ends a range, so there is no telling here where its class ends.
  if (pattern.includes("-[:")) return worstSize(pattern) + costOfClasses(pattern, foldsCase);
  const outer: number[] = [];
  /** `repeatable` is the size of what a repeat would copy if it came next. */
  let [size, repeatable] = [0, 0];
  for (const { 0: piece, groups: { quoted, flags, least, most } = {} } of pattern.matchAll(PIECE)) {
    // A repeat reaches past these, to what stands before them.
    if (flags !== undefined || quoted === "") continue;
    if (piece === "(") {
      outer.push(size);
      [size, repeatable] = [1, 0];
    } else if (piece === ")") [size, repeatable] = [size + (outer.pop() ?? 0), size];
    else if (least !== undefined) {
      const copies = Math.min(MOST_COPIES, Math.max(1, Number(most || least)));
      [size, repeatable] = [size + repeatable * (copies - 1), repeatable * copies];
    } else if (/^[*+?]$/.test(piece)) [size, repeatable] = [size + 1, repeatable + 1];
    else [size, repeatable] = [size + (quoted?.length ?? 1 + costOfClasses(piece, foldsCase)), 1];
  }
  return outer.reduce((sum, one) => sum + one, size);
}

/** As if each repeat were of the whole pattern. */
function worstSize(pattern: Bytes): number {
  const counts = pattern.match(/\d+(?=,?\})/g) ?? [];
  const copies = counts.reduce(
    (product, count) => Math.min(MOST_COPIES, product * Math.max(1, Number(count))),
    1,
  );
  return pattern.length * copies;
}

function costOfClasses(piece: Bytes, foldsCase: boolean): number {
  const folded = foldsCase ? countOf(piece, /-(?:\\x\{|[\x80-\xff])/g) : 0;
  return folded * INSTRUCTIONS_PER_FOLDED_RANGE + countOf(piece, /\\p/gi) * INSTRUCTIONS_PER_UNICODE_CLASS;
}

/** `size` is the pattern's `estimatedSize`. */
export function estimatedBytes(pattern: Bytes, size: number): number {
  const ranges =
    countOf(pattern, /\\x\{|[\xc0-\xff]/g) + countOf(pattern, /\\p/gi) * RANGES_PER_UNICODE_CLASS;
  return (
    BYTES_PER_PROGRAM + size * BYTES_PER_INSTRUCTION + Math.min(size, MOST_TABLES) * ranges * BYTES_PER_RANGE
  );
}
