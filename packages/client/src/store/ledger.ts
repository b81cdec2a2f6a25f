import type { Writer } from "./writer.js";

/** A map whose every change is stored, under one prefix of keys. */
export class Ledger<T> {
  readonly #writer: Writer;
  readonly #prefix: string;
  readonly #values = new Map<string, T>();

  /** `contents` is all that the store holds. */
  constructor(writer: Writer, prefix: string, contents: ReadonlyMap<string, unknown>) {
    this.#writer = writer;
    this.#prefix = prefix;
    for (const [key, value] of contents)
      if (key.startsWith(prefix))
        this.#values.set(Buffer.from(key.slice(prefix.length), "base64url").toString(), value as T);
  }

  get all(): ReadonlyMap<string, T> {
    return this.#values;
  }

  get(key: string): T | undefined {
    return this.#values.get(key);
  }

  /** Undefined deletes it. */
  set(key: string, value: T | undefined): void {
    if (value === undefined) this.#values.delete(key);
    else this.#values.set(key, value);
    this.#writer.set(this.#prefix + Buffer.from(key).toString("base64url"), value);
  }
}
