// The node's blocking reads. However many tasks watch a thing, one of them at a time keeps a lookout for all.
//
// Each watcher's first answer is to its own credentials. After that it takes another's answer only if the two are
// sure to be told the same, and otherwise reads for itself when the lookout has seen a change. Reads are linearizable,
// so data never goes back in time. They start over with each of the node's sessions, as indexes may after a restore.
import type { Credentials, OperationName } from "@drover/api";
import {
  Backoff,
  childOf,
  type Dictionary,
  type Duration,
  explain,
  formatDuration,
  hasCode,
  Notifier,
  whenAborted,
} from "@drover/base";
import type { Answer } from "@drover/template";
import type { NodeContext } from "../allocations/context.js";
import type { Line } from "../session/session.js";
import { digestOf } from "./digest.js";

export interface Reading {
  readonly answer: Answer;
  /** The same for two answers that a template need not tell apart. */
  readonly digest: string;
  /** It has been so since this index. */
  readonly index: number;
}

export type News =
  | Reading
  /** Why the task may not read it. That can change. */
  | { readonly denial: string }
  /** Why else it cannot be read for now. */
  | { readonly obstacle: string }
  /** Why it can never be read. */
  | { readonly refusal: string };

/** An operation of the API, as a thing to watch. */
export interface Read {
  readonly name: OperationName<"read">;
  readonly params: Dictionary<string>;
  /** Workloads are told the same if they are told anything, except that a list is `filtered` for each. */
  readonly sight: "public" | "guarded" | "filtered";
  /** Is given null for what does not exist. The `gist` is what counts as a change. */
  decode(json: unknown): { readonly answer: Answer; readonly gist?: unknown };
}

export interface Watcher {
  readonly credentials: Credentials;
  /** Two that have the same one have the same rights. */
  readonly identity: string;
  hear(news: News): void;
}

interface Watch {
  readonly changed: Notifier;
  watchers: number;
  hasLookout: boolean;
  latest?: { readonly reading: Reading; readonly identity: string; readonly line: Line };
}

export class Watches {
  readonly #node: Pick<NodeContext, "world" | "line">;
  readonly #wait: string;
  readonly #byKey = new Map<string, Watch>();

  constructor(node: Pick<NodeContext, "world" | "line">, wait: Duration) {
    this.#node = node;
    this.#wait = formatDuration(wait);
  }

  /** Tells the watcher how things are, and then of every change, until the signal aborts. */
  async follow(read: Read, watcher: Watcher, signal: AbortSignal): Promise<void> {
    const key = JSON.stringify([read.name, read.params, read.sight === "filtered" && watcher.identity]);
    const watch = this.#byKey.get(key) ?? { changed: new Notifier(), watchers: 0, hasLookout: false };
    this.#byKey.set(key, watch);
    watch.watchers++;
    try {
      await this.#persist(watch, read, watcher, signal);
    } finally {
      if (--watch.watchers === 0) this.#byKey.delete(key);
    }
  }

  async #persist(watch: Watch, read: Read, watcher: Watcher, signal: AbortSignal): Promise<void> {
    const { world } = this.#node;
    const backoff = new Backoff(world, { firstMs: 100, maxMs: 15_000 });
    for (;;) {
      const line = await this.#node.line(signal);
      if (!line) return watcher.hear({ denial: "The agent is stopping, and its server with it." });
      const { controller, release } = childOf(line.signal);
      const unlink = whenAborted(signal, () => controller.abort(signal.reason));
      try {
        signal.throwIfAborted();
        for await (const reading of this.#readings(watch, read, watcher, line, controller.signal)) {
          backoff.reset();
          watcher.hear(reading);
        }
      } catch (err) {
        signal.throwIfAborted();
        if (hasCode(err, "invalid")) return watcher.hear({ refusal: explain(err) });
        if (hasCode(err, "forbidden")) watcher.hear({ denial: err.hint ?? err.message });
        else if (!line.signal.aborted && !hasCode(err, "unavailable", "outcome-unknown"))
          world.log.warn({ err, operation: read.name }, "cannot read a template's data; retrying");
        // A new session is no reason to wait.
        await backoff.wait(controller.signal).catch(() => {});
      } finally {
        unlink();
        release();
      }
    }
  }

  async *#readings(
    watch: Watch,
    read: Read,
    { credentials, identity }: Watcher,
    line: Line,
    signal: AbortSignal,
  ): AsyncIterable<Reading> {
    const latest = (): Watch["latest"] => (watch.latest?.line === line ? watch.latest : undefined);
    const ask = async (index: number): Promise<Reading> => {
      const params = { ...read.params, index: String(index), wait: this.#wait };
      const request = { name: read.name, params, body: new Uint8Array(), credentials };
      const { Json, NotFound, Index } = await line.gateway.answer(request, signal);
      const { answer, gist = answer } = read.decode(NotFound === "" ? JSON.parse(Json) : null);
      const reading = { answer, digest: digestOf(JSON.stringify(gist)), index: Index };
      if (supersedes(reading, latest()?.reading)) watch.latest = { reading, identity, line };
      watch.changed.notify();
      return reading;
    };
    const lookOut = (index: number): Promise<Reading> => {
      watch.hasLookout = true;
      return ask(index).finally(() => {
        watch.hasLookout = false;
        watch.changed.notify();
      });
    };

    // What was heard before its own read began is no news, whatever its index.
    let past = latest();
    for (let reading = await ask(0); ;) {
      yield reading;
      const own = reading;
      const newer = (): Watch["latest"] => {
        const heard = latest();
        return heard && heard !== past && supersedes(heard.reading, own) ? heard : undefined;
      };
      // Not `until`: the place must be taken in the same turn in which it is found empty.
      while (watch.hasLookout && !newer()) await watch.changed.next(signal);
      signal.throwIfAborted();
      const heard = newer();
      past = latest();
      if (!heard) reading = await lookOut(own.index);
      else reading = read.sight === "public" || heard.identity === identity ? heard.reading : await ask(0);
    }
  }
}

/** A list can change with its reader's rights, and keep its index. */
function supersedes(reading: Reading, other: Reading | undefined): boolean {
  return (
    !other ||
    reading.index > other.index ||
    (reading.index === other.index && reading.digest !== other.digest)
  );
}
