// The files of a debug archive. Whatever cannot be had is noted, and the rest goes on: the cluster may be in trouble.
import { createWriteStream } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { DroverError, explain, systemClock, withDeadline } from "@drover/base";
import type { CallOptions } from "@drover/sdk";

const PATIENCE_MS = 15_000;

export class Capture {
  readonly folder: string;
  /** Aborts when the time is up. */
  readonly signal: AbortSignal;
  readonly problems: string[] = [];

  constructor(folder: string, signal: AbortSignal) {
    this.folder = folder;
    this.signal = signal;
  }

  /** An answer that is under way when the time is up is still waited for. */
  async json<T>(path: string, ask: (options: CallOptions) => Promise<T>): Promise<T | undefined> {
    const reason = (): Error => new DroverError("unavailable", "There was no answer in time.");
    const deadline = {
      clock: systemClock,
      signal: new AbortController().signal,
      timeoutMs: PATIENCE_MS,
      reason,
    };
    try {
      const value = await withDeadline(deadline, (signal) => ask({ signal }));
      await writeFile(await this.#place(path), JSON.stringify(value, null, 2));
      return value;
    } catch (error) {
      this.problems.push(`${path}: ${explain(error)}`);
      return undefined;
    }
  }

  /** Until it ends, or `signal` aborts. */
  async stream(
    path: string,
    open: (options: CallOptions) => AsyncIterable<Uint8Array | string>,
    signal = this.signal,
  ): Promise<void> {
    const problems = this.problems;
    async function* chunks(): AsyncIterable<Uint8Array | string> {
      try {
        yield* open({ signal });
      } catch (error) {
        if (!signal.aborted) problems.push(`${path}: ${explain(error)}`);
      }
    }
    await pipeline(chunks, createWriteStream(await this.#place(path)));
  }

  async #place(path: string): Promise<string> {
    const file = join(this.folder, path);
    await mkdir(dirname(file), { recursive: true });
    return file;
  }
}

/** An agent chooses its own name. */
export function fileNameOf(name: string): string {
  return name.replace(/^\.|[^\w.-]/g, "_");
}

export function numbered(count: number): string {
  return String(count).padStart(4, "0");
}
