// One reading of a container's log into its task's files, from wherever the last one ended.
import { closeSync, constants, existsSync, openSync } from "node:fs";
import type { LogStream } from "../../../files/layout.js";
import type { LogLimits, RunWatcher } from "../../driver.js";
import { openLog } from "../../log-files.js";
import { appendToLog } from "../../task-log.js";
import type { Bookmark, LogEnd, Place, StreamPlace } from "./bookmark.js";
import { Cursor, type Mark } from "./cursor.js";
import { instantOf, type Message } from "./messages.js";

export type LogOwner = RunWatcher & { readonly logs: LogLimits };

const STREAMS = ["stdout", "stderr"] as const;
/** The two streams are stamped apart, so Docker's log is not quite in order of time. */
const OVERLAP_SECONDS = 60;

export class LogCopy {
  /** What to ask Docker for, in Unix seconds. */
  readonly since: number;
  readonly #owner: LogOwner;
  readonly #bookmark: Bookmark;
  readonly #onLoss: (error: unknown) => void;
  readonly #cursors: Record<LogStream, Cursor>;

  /** Output that the disk refuses is dropped, as with any driver, and `onLoss` is told. */
  constructor(owner: LogOwner, bookmark: Bookmark, onLoss: (error: unknown) => void) {
    this.#owner = owner;
    this.#bookmark = bookmark;
    this.#onLoss = onLoss;
    const { since, stdout, stderr } = bookmark.read();
    this.since = since ? Math.max(0, Number(instantOf(since) / 1_000_000_000n) - OVERLAP_SECONDS) : 0;
    this.#cursors = {
      stdout: new Cursor(this.#settle("stdout", stdout)),
      stderr: new Cursor(this.#settle("stderr", stderr)),
    };
  }

  add(batch: readonly Message[]): void {
    const fresh: { [S in LogStream]?: { from: Mark; pieces: Buffer[] } } = {};
    let firstStamp: string | undefined;
    for (const message of batch) {
      const cursor = this.#cursors[message.stream];
      const piece = cursor.take(message);
      if (piece.length === 0) continue;
      firstStamp ??= message.stamp;
      const from = (): Mark => ({ stamp: message.stamp, bytes: (cursor.mark?.bytes ?? 0) - piece.length });
      (fresh[message.stream] ??= { from: from(), pieces: [] }).pieces.push(piece);
    }
    if (firstStamp === undefined) return;
    const before = this.#placeAt(firstStamp);
    this.#inFolder((owner) => {
      const additions = STREAMS.flatMap((stream) => {
        const { from, pieces = [] } = fresh[stream] ?? {};
        if (!from) return [];
        const content = Buffer.concat(pieces);
        return [
          {
            stream,
            content,
            place: { ...from, pending: { ...endOf(owner, stream), bytes: content.length } },
          },
        ];
      });
      const places = Object.fromEntries(additions.map(({ stream, place }) => [stream, place]));
      this.#attempt(() => this.#bookmark.write({ ...before, ...places }));
      for (const { stream, content } of additions) appendToLog(owner, stream, content);
    });
    this.#attempt(() => this.#bookmark.write(this.#placeAt(batch.at(-1)?.stamp ?? firstStamp)));
  }

  #placeAt(stamp: string): Place {
    const { stdout, stderr } = this.#cursors;
    const behind = [stdout, stderr].find(({ isCatchingUp }) => isCatchingUp);
    return { since: behind?.mark?.stamp ?? stamp, stdout: stdout.mark, stderr: stderr.mark };
  }

  /** Moves a mark past what got written of the batch that was pending. It also makes the stream's first file. */
  #settle(stream: LogStream, place: StreamPlace | undefined): Mark | undefined {
    const end = this.#inFolder((owner) => endOf(owner, stream));
    if (!place?.pending || !end) return place;
    const { index, usedBytes, bytes } = place.pending;
    const grown = (end.index - index) * this.#owner.logs.maxFileBytes + end.usedBytes - usedBytes;
    return { stamp: place.stamp, bytes: place.bytes + Math.min(Math.max(grown, 0), bytes) };
  }

  /** Root in a container can put a link in the place of the logs' folder. */
  #inFolder<T>(use: (owner: LogOwner) => T): T | undefined {
    return this.#attempt(() => {
      const { paths } = this.#owner;
      const fd = openSync(paths.logs, constants.O_RDONLY | constants.O_DIRECTORY | constants.O_NOFOLLOW);
      try {
        const logs = existsSync("/proc/self/fd") ? `/proc/self/fd/${fd}` : paths.logs;
        return use({ ...this.#owner, paths: { ...paths, logs } });
      } finally {
        closeSync(fd);
      }
    });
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

function endOf(owner: LogOwner, stream: LogStream): LogEnd {
  using log = openLog(owner, stream, owner.logs);
  return { index: log.index, usedBytes: log.usedBytes };
}
