// Docker's log, as it sends it with timestamps. A message is a line, or 16 KiB of a longer one; the parts of one line
// bear the same stamp.
import { type Frame, frames } from "../engine/streams.js";

export interface Message extends Frame {
  /** In RFC 3339, with nine decimals. */
  readonly stamp: string;
}

const [SPACE, NEWLINE] = [0x20, 0x0a];

/** In batches of what has arrived together. */
export async function* messages(
  chunks: AsyncIterable<Buffer>,
  hasTerminal: boolean,
): AsyncIterable<Message[]> {
  for await (const batch of hasTerminal ? unframed(chunks) : frames(chunks)) {
    yield batch.map(({ stream, content }) => {
      const gap = content.indexOf(SPACE);
      return { stream, stamp: content.toString("latin1", 0, gap), content: content.subarray(gap + 1) };
    });
  }
}

/** Nanoseconds since 1970, which a number cannot hold exactly. */
export function instantOf(stamp: string): bigint {
  const [, whole = "", fraction = "", zone = ""] = /^(.{19})\.(\d{9})(.+)$/.exec(stamp) ?? [];
  return BigInt(Date.parse(whole + zone) || 0) * 1_000_000n + BigInt(fraction);
}

/** A terminal's log has no frames. A message ends at a newline, or where its stamp comes again. */
async function* unframed(chunks: AsyncIterable<Buffer>): AsyncIterable<Frame[]> {
  let rest: Buffer = Buffer.alloc(0);
  for await (const chunk of chunks) {
    rest = Buffer.concat([rest, chunk]);
    const batch: Frame[] = [];
    for (let end = endOfFirst(rest); end > 0; end = endOfFirst(rest)) {
      batch.push({ stream: "stdout", content: rest.subarray(0, end) });
      rest = rest.subarray(end);
    }
    yield batch;
  }
  if (rest.includes(SPACE)) yield [{ stream: "stdout", content: rest }];
}

/** 0 if it has yet to end. */
function endOfFirst(text: Buffer): number {
  const start = text.indexOf(SPACE) + 1;
  if (start === 0) return 0;
  const lineEnd = text.indexOf(NEWLINE, start) + 1;
  const repeat = text.subarray(0, lineEnd || text.length).indexOf(text.subarray(0, start), start);
  return repeat > 0 ? repeat : lineEnd;
}
