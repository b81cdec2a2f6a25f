// The audit log: a line of JSON for each record, in a file of bounded size with a bounded number of predecessors.
import {
  closeSync,
  fstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  renameSync,
  rmSync,
  writeSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import type { AuditRecord } from "@drover/api";
import { DroverError, messageOf, quote, toMillis, toTimestamp, type World } from "@drover/base";
import type { AuditSink } from "../config/index.js";

interface OpenFile {
  readonly descriptor: number;
  readonly openedAtMs: number;
  bytes: number;
}

/** Writes are synchronous, so a record is with the kernel before its caller has the answer. */
export class AuditFile {
  readonly #world: World;
  readonly #sink: AuditSink;
  #file: OpenFile | undefined;
  #isClosed = false;

  constructor(world: World, sink: AuditSink) {
    this.#world = world;
    this.#sink = sink;
    try {
      this.#open();
    } catch (error) {
      throw new DroverError("invalid", `Cannot open the audit log ${quote(sink.Path)}: ${messageOf(error)}.`);
    }
  }

  /** A record that the file cannot take goes to the agent's log instead. */
  write(record: AuditRecord): void {
    const { clock, log } = this.#world;
    const line = Buffer.from(`${JSON.stringify({ time: toTimestamp(clock.now()), ...record })}\n`);
    try {
      if (this.#isFullWith(line)) this.#rotate();
      const file = this.#file ?? this.#open();
      for (let at = 0; at < line.length;) at += writeSync(file.descriptor, line, at);
      file.bytes += line.length;
      // Requests that end with the agent are still recorded.
      if (this.#isClosed) this.close();
    } catch (error) {
      log.error({ problem: messageOf(error), record }, "cannot write to the audit log");
    }
  }

  close(): void {
    this.#isClosed = true;
    this.#release();
  }

  #isFullWith(line: Buffer): boolean {
    const { RotateBytes, RotateDuration } = this.#sink;
    if (!this.#file || this.#file.bytes === 0) return false;
    const ageMs = this.#world.clock.monotonicMs() - this.#file.openedAtMs;
    const isOld = RotateDuration !== null && ageMs >= toMillis(RotateDuration);
    return isOld || (RotateBytes > 0 && this.#file.bytes + line.length > RotateBytes);
  }

  #open(): OpenFile {
    const { Path, Mode } = this.#sink;
    mkdirSync(dirname(Path), { recursive: true, mode: 0o700 });
    const descriptor = openSync(Path, "a", Number.parseInt(Mode, 8));
    const openedAtMs = this.#world.clock.monotonicMs();
    return (this.#file = { descriptor, openedAtMs, bytes: fstatSync(descriptor).size });
  }

  /** The full file gets the next number, and the lowest ones go. */
  #rotate(): void {
    const { Path, RotateMaxFiles } = this.#sink;
    this.#release();
    const stem = `${basename(Path)}.`;
    const numbers = readdirSync(dirname(Path))
      .filter((name) => name.startsWith(stem) && /^[1-9]\d*$/.test(name.slice(stem.length)))
      .map((name) => Number(name.slice(stem.length)))
      .sort((a, b) => b - a);
    const numbered = (number: number): string => join(dirname(Path), `${stem}${number}`);
    renameSync(Path, numbered((numbers[0] ?? 0) + 1));
    if (RotateMaxFiles > 0) for (const old of numbers.slice(RotateMaxFiles - 1)) rmSync(numbered(old));
  }

  #release(): void {
    const descriptor = this.#file?.descriptor;
    this.#file = undefined;
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
