// One reading of a container's log into its task's files, from wherever the last one ended.
import type { LogStream } from "../../../files/layout.js";
import type { LogLimits, RunWatcher } from "../../driver.js";
import { openLog } from "../../log-files.js";
import { appendToLog } from "../../task-log.js";
import type { Bookmark, LogEnd, Place, StreamPlace } from "./bookmark.js";
import { Cursor, type Mark } from "./cursor.js";
import { instantOf, type Message } from "./messages.js";

export type LogOwner = RunWatcher & { readonly logs: LogLimits };

/** The two streams are stamped apart, so Docker's log is not quite in order of time. */
const OVERLAP_SECONDS = 60;

export class LogCopy {
  /** What to ask Docker for, in Unix seconds. It is 0 if nothing has been copied. */
  readonly since: number;
  readonly #from: Place;
  readonly #owner: LogOwner;
  readonly #bookmark: Bookmark;
  readonly #onLoss: (error: unknown) => void;
  readonly #cursors: Record<LogStream, Cursor>;

  /** Output that the disk refuses is dropped, as with any driver, and `onLoss` is told. */
  constructor(owner: LogOwner, bookmark: Bookmark, onLoss: (error: unknown) => void) {
    this.#owner = owner;
    this.#bookmark = bookmark;
    this.#onLoss = onLoss;
    this.#from = bookmark.read();
    const { since, stdout, stderr } = this.#from;
    this.since = since ? Math.max(0, Number(instantOf(since) / 1_000_000_000n) - OVERLAP_SECONDS) : 0;
    this.#cursors = {
      stdout: new Cursor(this.#settle("stdout", stdout)),
      stderr: new Cursor(this.#settle("stderr", stderr)),
    };
  }

  /** Whether this message, and so all before it, had been copied when this reading began. */
  hasPassed({ stream, stamp }: Message): boolean {
    // A reading that began among the messages of a mark's stamp would miscount the mark's bytes.
    if (stamp === this.#from.stdout?.stamp || stamp === this.#from.stderr?.stamp) return false;
    const marks = [this.#from.since, this.#from[stream]?.stamp];
    return marks.every((mark) => mark !== undefined && instantOf(stamp) < instantOf(mark));
  }

  add(batch: readonly Message[]): void {
    const fresh = new Map<LogStream, { from: Mark; pieces: Buffer[] }>();
    for (const message of batch) {
      const { stream, stamp } = message;
      const piece = this.#cursors[stream].take(message);
      if (piece.length === 0) continue;
      const bytes = (this.#cursors[stream].mark?.bytes ?? 0) - piece.length;
      if (!fresh.has(stream)) fresh.set(stream, { from: { stamp, bytes }, pieces: [] });
      fresh.get(stream)?.pieces.push(piece);
    }
    const last = batch.at(-1);
    if (!last || fresh.size === 0) return;

    const after = this.#placeAt(last.stamp);
    this.#attempt(() => {
      let during = after;
      for (const [stream, { from, pieces }] of fresh) {
        const pending = {
          ...this.#endOf(stream),
          bytes: pieces.reduce((sum, { length }) => sum + length, 0),
        };
        during = { ...during, [stream]: { ...from, pending }, since: earlier(during.since, from.stamp) };
      }
      this.#attempt(() => this.#bookmark.write(during));
      for (const [stream, { pieces }] of fresh) appendToLog(this.#owner, stream, Buffer.concat(pieces));
    });
    this.#attempt(() => this.#bookmark.write(after));
  }

  #placeAt(stamp: string): Place & { readonly since: string } {
    const { stdout, stderr } = this.#cursors;
    const since = [stdout, stderr].reduce(
      (sofar, { neededFrom }) => earlier(sofar, neededFrom ?? sofar),
      stamp,
    );
    return { since, stdout: stdout.mark, stderr: stderr.mark };
  }

  /** Moves a mark past what got written of the batch that was pending. It also makes the stream's first file. */
  #settle(stream: LogStream, place: StreamPlace | undefined): Mark | undefined {
    const end = this.#attempt(() => this.#endOf(stream));
    if (!place?.pending || !end) return place;
    const { index, usedBytes, bytes } = place.pending;
    const grown = (end.index - index) * this.#owner.logs.maxFileBytes + end.usedBytes - usedBytes;
    return { stamp: place.stamp, bytes: place.bytes + Math.min(Math.max(grown, 0), bytes) };
  }

  #endOf(stream: LogStream): LogEnd {
    using log = openLog(this.#owner, stream, this.#owner.logs);
    return { index: log.index, usedBytes: log.usedBytes };
  }

  #attempt<T>(write: () => T): T | undefined {
    try {
      return write();
    } catch (error) {
      this.#onLoss(error);
      return undefined;
    }
  }
}

function earlier(a: string, b: string): string {
  return a !== b && instantOf(b) < instantOf(a) ? b : a;
}
