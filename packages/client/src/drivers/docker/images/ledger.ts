// The images that this agent brought to the machine, which are the only ones that it ever removes. Losing the file
// only leaves images behind.
import { mkdirSync, renameSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Logger, UnixNanos } from "@drover/base";
import { readIfPresent } from "../../../host/system-files.js";

export interface Entry {
  /** Those that it was pulled or loaded by, as the daemon spells them. */
  readonly tags: readonly string[];
  /** When to see whether it can go. */
  readonly dueAt: UnixNanos;
}

export class Ledger {
  readonly #path: string;
  readonly #log: Logger;
  readonly #entries = new Map<string, Entry>();

  constructor(path: string, log: Logger) {
    this.#path = path;
    this.#log = log;
    try {
      const stored = JSON.parse(readIfPresent(path) ?? "{}") as { images?: Record<string, Entry> };
      this.#entries = new Map(Object.entries(stored.images ?? {}));
    } catch (err) {
      log.warn({ err, path }, "cannot read the list of pulled images; they will not be removed");
    }
  }

  /** By image ID. */
  get entries(): ReadonlyMap<string, Entry> {
    return this.#entries;
  }

  set(id: string, entry: Entry | undefined): void {
    if (entry) this.#entries.set(id, entry);
    else this.#entries.delete(id);
    try {
      mkdirSync(dirname(this.#path), { recursive: true, mode: 0o700 });
      writeFileSync(`${this.#path}.draft`, JSON.stringify({ images: Object.fromEntries(this.#entries) }));
      renameSync(`${this.#path}.draft`, this.#path);
    } catch (err) {
      this.#log.warn({ err }, "cannot save the list of pulled images");
    }
  }
}
