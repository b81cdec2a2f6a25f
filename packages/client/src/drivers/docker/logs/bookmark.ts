// How far a run's log has been copied. It is written before and after each batch, so whenever the agent dies, the next
// one can tell from the size of the task's files how much of the last batch is in them.
import { closeSync, constants, mkdirSync, openSync, rmSync, writeSync } from "node:fs";
import { dirname, join } from "node:path";
import type { LogStream } from "../../../files/layout.js";
import { readIfPresent } from "../../../host/system-files.js";
import type { Mark } from "./cursor.js";

/** The end of a stream's files. */
export interface LogEnd {
  readonly index: number;
  readonly usedBytes: number;
}

export interface StreamPlace extends Mark {
  /** These bytes follow the mark, and were about to be added there. */
  readonly pending?: LogEnd & { readonly bytes: number };
}

export type Place = { readonly [S in LogStream]?: StreamPlace | undefined } & {
  /** The stamp from which Docker's log has to be read again. */
  readonly since?: string;
};

/** One write within a page is never cut short, and unlike a rename it does not make the system flush the file. */
const RECORD_BYTES = 512;

export const bookmarksFolder = (stateDir: string): string => join(stateDir, "logs");

export class Bookmark {
  readonly #path: string;
  /** It outlasts a disk that refuses it. */
  #place: Place | undefined;

  constructor(stateDir: string, runId: string) {
    this.#path = join(bookmarksFolder(stateDir), runId);
  }

  read(): Place {
    if (this.#place) return this.#place;
    const text = readIfPresent(this.#path);
    // A power failure can leave it empty, or full of zeros.
    return text?.startsWith("{") ? (JSON.parse(text) as Place) : {};
  }

  write(place: Place): void {
    const isFirst = !this.#place;
    this.#place = place;
    if (isFirst) mkdirSync(dirname(this.#path), { recursive: true, mode: 0o700 });
    const fd = openSync(this.#path, constants.O_WRONLY | constants.O_CREAT, 0o600);
    try {
      writeSync(fd, JSON.stringify(place).padEnd(RECORD_BYTES), 0);
    } finally {
      closeSync(fd);
    }
  }

  remove(): void {
    rmSync(this.#path, { force: true });
  }
}
