// Calls between two threads. They arrive in the order they were made.
import { fromFailure, toFailure } from "@drover/rpc";

export type Failure = ReturnType<typeof toFailure>;

/** A call that wants no answer has the id 0. */
export type Post =
  | readonly [kind: "call", id: number, value: unknown, name: string]
  | readonly [kind: "answer", id: number, value: unknown]
  | readonly [kind: "failure", id: number, value: Failure];

/** What a worker and its parent port have in common. */
export interface Port {
  postMessage(post: Post, transfer: ArrayBuffer[]): void;
  on(event: "message", receive: (post: Post) => void): unknown;
}

/** Methods of at most one argument. An argument or answer that is an ArrayBuffer is moved, not copied. */
type Side<Self> = Record<keyof Self, (argument: never) => unknown>;

export class Channel<Far extends Side<Far>> {
  readonly #port: Port;
  readonly #asked = new Map<number, { resolve(value: never): void; reject(error: Error): void }>();
  #lastId = 0;
  #closed: Error | undefined;

  constructor(port: Port) {
    this.#port = port;
  }

  /** Starts to take calls and answers. `fail` gets what is thrown by a call that wanted no answer. */
  serve<Near extends Side<Near>>(near: Near, fail: (error: unknown) => void): void {
    const run = (name: string, argument: unknown): unknown => near[name as keyof Near](argument as never);
    this.#port.on("message", (post) => {
      if (post[0] !== "call") return this.#settle(post);
      const [, id, argument, name] = post;
      if (id !== 0) return void this.#answer(id, () => run(name, argument));
      try {
        run(name, argument);
      } catch (error) {
        fail(error);
      }
    });
  }

  tell<Name extends keyof Far & string>(name: Name, ...[argument]: Parameters<Far[Name]>): void {
    this.#post(["call", 0, argument, name]);
  }

  ask<Name extends keyof Far & string>(
    name: Name,
    ...[argument]: Parameters<Far[Name]>
  ): Promise<Awaited<ReturnType<Far[Name]>>> {
    return new Promise((resolve, reject) => {
      if (this.#closed) return reject(this.#closed);
      this.#asked.set(++this.#lastId, { resolve, reject });
      this.#post(["call", this.#lastId, argument, name]);
    });
  }

  /** Rejects every question, now and from now on. */
  stopAsking(reason: Error): void {
    this.#closed ??= reason;
    for (const asked of this.#asked.values()) asked.reject(reason);
    this.#asked.clear();
  }

  #settle([kind, id, value]: Post): void {
    const asked = this.#asked.get(id);
    this.#asked.delete(id);
    if (kind === "failure") asked?.reject(fromFailure(value));
    else asked?.resolve(value as never);
  }

  async #answer(id: number, run: () => unknown): Promise<void> {
    try {
      this.#post(["answer", id, await run()]);
    } catch (error) {
      this.#post(["failure", id, toFailure(error)]);
    }
  }

  #post(post: Post): void {
    this.#port.postMessage(post, post[2] instanceof ArrayBuffer ? [post[2]] : []);
  }
}
