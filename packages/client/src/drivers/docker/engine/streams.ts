// The two framings of the daemon's long answers.
import type { LogStream } from "../../../files/layout.js";
import { Refusal } from "./engine.js";

export interface Frame {
  readonly stream: LogStream;
  readonly content: Buffer;
}

const HEADER_BYTES = 8;
const [STDERR, DAEMON_ERROR] = [2, 3];

/** The output of a process that has no terminal, in batches of what has arrived together. */
export async function* frames(chunks: AsyncIterable<Buffer>): AsyncIterable<Frame[]> {
  let rest: Buffer = Buffer.alloc(0);
  for await (const chunk of chunks) {
    rest = rest.length > 0 ? Buffer.concat([rest, chunk]) : chunk;
    const batch: Frame[] = [];
    while (rest.length >= HEADER_BYTES) {
      const end = HEADER_BYTES + rest.readUInt32BE(4);
      if (rest.length < end) break;
      const content = rest.subarray(HEADER_BYTES, end);
      if (rest[0] === DAEMON_ERROR) {
        yield batch;
        throw new Refusal(500, content.toString().trim());
      }
      batch.push({ stream: rest[0] === STDERR ? "stderr" : "stdout", content });
      rest = rest.subarray(end);
    }
    yield batch;
  }
}

export interface Report {
  /** Of a layer. */
  readonly id?: string;
  readonly status?: string;
  readonly progressDetail?: { readonly current?: number; readonly total?: number };
}

/** Follows work on an image to its end. The daemon has said 200 by then, so a failure is a line like the others. */
export async function followReports(
  chunks: AsyncIterable<Buffer>,
  onReport: (report: Report) => void = () => {},
): Promise<void> {
  let rest = "";
  for await (const chunk of chunks) {
    const lines = (rest + chunk.toString()).split("\n");
    rest = lines.pop() ?? "";
    for (const line of lines.filter((text) => text.trim() !== "")) {
      const report = JSON.parse(line) as Report & { errorDetail?: { message: string } };
      if (report.errorDetail) throw new Refusal(500, report.errorDetail.message);
      onReport(report);
    }
  }
}
