// Files and logs as users read them: in frames, only as fast as they are taken, and optionally
// following new output.
import { hasCode } from "@drover/base";
import { ChangeFlag } from "./changes.js";
import type { AllocationFolder } from "./folder.js";
import { LOG_FOLDER, logFileName, logIndexes, type LogStream } from "./layout.js";

const FRAME_BYTES = 64 * 1024;

export interface Frame {
  readonly file: string;
  /** Where in the file this frame ends. */
  readonly offset: number;
  readonly data: Uint8Array;
  readonly event?: "file truncated" | "file deleted";
}

export interface Reading {
  readonly origin: "start" | "end";
  /** Bytes from the origin. */
  readonly offset: number;
  /** Follows until this aborts, which says that no more will be written, and all has been sent. */
  readonly followUntil?: AbortSignal;
}

export async function* streamFile(
  folder: AllocationFolder,
  file: string,
  { limit = Infinity, ...reading }: Reading & { readonly limit?: number },
  signal: AbortSignal,
): AsyncGenerator<Frame, void, void> {
  const { size } = await folder.read(file, 0, 0);
  let offset = startOf(reading, size);
  let left = reading.followUntil ? limit : Math.min(limit, size - offset);
  for await (const _ of rounds(folder, file, reading, signal)) {
    while (left > 0) {
      signal.throwIfAborted();
      const piece = await unlessMissing(folder.read(file, offset, Math.min(left, FRAME_BYTES)));
      if (!piece) return yield { file, offset, data: new Uint8Array(), event: "file deleted" };
      if (piece.size < offset) {
        offset = 0;
        yield { file, offset, data: new Uint8Array(), event: "file truncated" };
      } else if (piece.data.length > 0) {
        offset += piece.data.length;
        left -= piece.data.length;
        yield { file, offset, data: piece.data };
      } else break;
    }
    if (left <= 0) return;
  }
}

/** Reads a task's rotated log files as one, and tells of a file that was rotated away before its end was seen. */
export async function* streamLog(
  folder: AllocationFolder,
  { taskName, stream }: { taskName: string; stream: LogStream },
  reading: Reading,
  signal: AbortSignal,
): AsyncGenerator<Frame, void, void> {
  const listFiles = async (): Promise<LogFile[]> => {
    const entries = (await unlessMissing(folder.list(LOG_FOLDER))) ?? [];
    const sizes = new Map(entries.map(({ name, size }) => [name, size]));
    return logIndexes([...sizes.keys()], taskName, stream).map((index) => {
      const name = logFileName(taskName, stream, index);
      return { index, path: `${LOG_FOLDER}/${name}`, size: sizes.get(name) ?? 0 };
    });
  };

  const gone = (index: number): Frame => ({
    file: `${LOG_FOLDER}/${logFileName(taskName, stream, index)}`,
    offset: 0,
    data: new Uint8Array(),
    event: "file deleted",
  });

  const isFromFirstByte = reading.followUntil && reading.origin === "start" && reading.offset === 0;
  let at = isFromFirstByte ? { index: 0, offset: 0 } : locate(await listFiles(), reading);
  for await (const _ of rounds(folder, LOG_FOLDER, reading, signal)) {
    // A file is complete once a later one exists. Sizes in a listing are taken after its names, so
    // reading up to them leaves nothing behind.
    const files = await listFiles();
    if (at.index < (files[0]?.index ?? 0)) yield gone(at.index);
    for (const { index, path, size } of files) {
      if (index < at.index) continue;
      if (index > at.index || size < at.offset) at = { index, offset: 0 };
      while (at.offset < size) {
        signal.throwIfAborted();
        const piece = await unlessMissing(
          folder.read(path, at.offset, Math.min(size - at.offset, FRAME_BYTES)),
        );
        if (!piece) yield gone(index);
        if (!piece?.data.length) break;
        at = { index, offset: at.offset + piece.data.length };
        yield { file: path, offset: at.offset, data: piece.data };
      }
    }
  }
}

interface LogFile {
  readonly index: number;
  readonly path: string;
  readonly size: number;
}

function locate(files: readonly LogFile[], reading: Reading): { index: number; offset: number } {
  let offset = startOf(
    reading,
    files.reduce((total, { size }) => total + size, 0),
  );
  for (const { index, size } of files) {
    if (offset <= size) return { index, offset };
    offset -= size;
  }
  return { index: 0, offset: 0 };
}

function startOf({ origin, offset }: Reading, size: number): number {
  return Math.max(0, Math.min(size, origin === "start" ? offset : size - offset));
}

/** Yields once for each time that there may be something to read; the last is after the writer has finished. */
async function* rounds(
  folder: AllocationFolder,
  path: string,
  { followUntil: finished }: Reading,
  signal: AbortSignal,
): AsyncGenerator<void, void, void> {
  if (!finished) return yield;
  const changed = new ChangeFlag();
  const unwatch = folder.watch(path, changed.raise);
  finished.addEventListener("abort", changed.raise);
  try {
    while (!finished.aborted) {
      yield;
      await changed.wait(signal);
    }
    yield;
  } finally {
    unwatch();
    finished.removeEventListener("abort", changed.raise);
  }
}

async function unlessMissing<T>(work: Promise<T>): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    if (hasCode(error, "not-found")) return undefined;
    throw error;
  }
}
