import { createReadStream } from "node:fs";
import { mkdir, open, readdir, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { type KeyValueStore, openLevelStore, systemCode } from "@drover/base";
import { type Chunks, type Disk, type Draft, unwritable } from "./disk.js";

const DRAFT = ".draft";

export class LocalDisk implements Disk {
  readonly folder: string;
  #drafts = 0;

  constructor(folder: string) {
    this.folder = resolve(folder);
  }

  open(): Promise<KeyValueStore> {
    return this.#writing(async () => {
      const log = join(this.folder, "log");
      const firstMade = (await mkdir(log, { recursive: true, mode: 0o700 })) ?? log;
      // A new folder outlasts a power cut only once its parent is synced.
      for (let made = log; made.startsWith(firstMade); made = dirname(made)) await syncFolder(dirname(made));
      const names = await readdir(this.folder);
      const store = await openLevelStore(log);
      // Only now that the folder is ours are these surely the leftovers of a crash.
      for (const name of names) if (name.endsWith(DRAFT)) await rm(join(this.folder, name), { force: true });
      return store;
    });
  }

  async has(name: string): Promise<boolean> {
    return (await readdir(this.folder)).includes(name);
  }

  async *read(name: string): AsyncIterable<Uint8Array> {
    yield* createReadStream(join(this.folder, name), { highWaterMark: 1 << 20 }) as AsyncIterable<Buffer>;
  }

  async draft(name: string, chunks: Chunks): Promise<Draft> {
    const path = join(this.folder, `${name}.${++this.#drafts}${DRAFT}`);
    const discard = (): Promise<void> => rm(path, { force: true });
    await this.#writing(async () => {
      const file = await open(path, "w", 0o600);
      try {
        await writeFile(file, chunks);
        await file.datasync();
      } catch (error) {
        await discard();
        throw error;
      } finally {
        await file.close();
      }
    });
    const commit = (): Promise<void> =>
      this.#writing(async () => {
        await rename(path, join(this.folder, name));
        await syncFolder(this.folder);
      });
    return { commit, discard };
  }

  async #writing<T>(work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      throw systemCode(error) === undefined ? error : unwritable(this.folder, error);
    }
  }
}

async function syncFolder(path: string): Promise<void> {
  const folder = await open(path, "r");
  try {
    await folder.sync();
  } finally {
    await folder.close();
  }
}
