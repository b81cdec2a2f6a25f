// The part of a file or log that -tail, -n, -c and -f ask for.
import { buffer } from "node:stream/consumers";
import { toggle, UsageError, type ValuesOf, whole } from "../command-line/flags.js";

const DEFAULT_LINES = 10;
const FIRST_WINDOW_BYTES = 16 << 10;
const NEWLINE = 0x0a;

export const excerptFlags = {
  f: toggle("Keep printing what is added."),
  tail: toggle(`Start near the end: ${DEFAULT_LINES} lines back, unless -n or -c says otherwise.`),
  n: whole("Start this many lines from the end.", undefined),
  c: whole("Start this many bytes from the end.", undefined),
};

export type Open = (from: {
  origin: "start" | "end";
  offset: number;
  follow: boolean;
}) => AsyncIterable<Uint8Array>;

export function excerpt(
  open: Open,
  { f: follow, tail, n, c }: ValuesOf<typeof excerptFlags>,
): AsyncIterable<Uint8Array> {
  if (n !== undefined && c !== undefined) throw new UsageError("Give -n or -c, not both.");
  if (c !== undefined || n === 0) return open({ origin: "end", offset: c ?? 0, follow });
  if (!tail && n === undefined) return open({ origin: "start", offset: 0, follow });
  return fromLastLines(open, n ?? DEFAULT_LINES, follow);
}

async function* fromLastLines(open: Open, count: number, follow: boolean): AsyncIterable<Uint8Array> {
  const { bytes, isAll } = await lastLines(open, count);
  if (!follow) yield bytes;
  else if (isAll) yield* open({ origin: "start", offset: 0, follow });
  // The end may have moved since it was measured. Starting after a line end gives whole lines all the same.
  else yield* afterFirstLine(open({ origin: "end", offset: bytes.length + 1, follow }));
}

/** The API counts only in bytes, so this looks further and further back. */
async function lastLines(open: Open, count: number): Promise<{ bytes: Uint8Array; isAll: boolean }> {
  for (let offset = FIRST_WINDOW_BYTES; ; offset *= 4) {
    const window = await buffer(open({ origin: "end", offset, follow: false }));
    let lineEnd = window.length - 1;
    for (let found = 0; found < count && lineEnd >= 0; found++)
      lineEnd = window.subarray(0, lineEnd).lastIndexOf(NEWLINE);
    if (lineEnd >= 0 || window.length < offset)
      return { bytes: window.subarray(lineEnd + 1), isAll: lineEnd < 0 };
  }
}

async function* afterFirstLine(chunks: AsyncIterable<Uint8Array>): AsyncIterable<Uint8Array> {
  let begun = false;
  for await (const chunk of chunks) {
    const start: number = begun ? 0 : chunk.indexOf(NEWLINE) + 1;
    begun ||= start > 0;
    if (begun) yield chunk.subarray(start);
  }
}
