// A folder of disk images, each with a record beside it. An image exists once its record does.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { failure } from "./failure.js";

export class Shelf {
  #folder;
  #kind;

  constructor(store, kind) {
    this.#folder = join(store, `${kind}s`);
    this.#kind = kind;
    mkdirSync(this.#folder, { recursive: true });
  }

  /** The same name always gives the same ID, which makes creation safe to repeat. */
  idFor(name) {
    if (!name) throw failure("INVALID_ARGUMENT", `a ${this.#kind} needs a name`);
    return `${this.#kind}-${createHash("sha256").update(name).digest("hex").slice(0, 12)}`;
  }

  imageOf(id) {
    return join(this.#folder, `${encodeURIComponent(id)}.img`);
  }

  find(id) {
    const path = this.#recordOf(id);
    return existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : undefined;
  }

  get(id) {
    const record = this.find(id);
    if (!record) throw failure("NOT_FOUND", `there is no ${this.#kind} ${id}`);
    return record;
  }

  put(id, record) {
    const path = this.#recordOf(id);
    writeFileSync(`${path}.new`, JSON.stringify(record));
    renameSync(`${path}.new`, path);
    return record;
  }

  delete(id) {
    for (const path of [this.#recordOf(id), this.imageOf(id)]) rmSync(path, { force: true });
  }

  /** A token is the ID that the page starts at. */
  page({ maxEntries, startingToken }, entryOf) {
    const ids = readdirSync(this.#folder)
      .flatMap((name) => /^(.*)\.json$/.exec(name)?.[1] ?? [])
      .filter((id) => id >= startingToken)
      .sort();
    const count = maxEntries || ids.length;
    return { entries: ids.slice(0, count).map((id) => entryOf(this.get(id))), nextToken: ids[count] ?? "" };
  }

  #recordOf(id) {
    return join(this.#folder, `${encodeURIComponent(id)}.json`);
  }
}
