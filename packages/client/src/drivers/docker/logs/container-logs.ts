import { type Logger, sleep } from "@drover/base";
import type { Container } from "../engine/containers.js";
import { isRefusal, NoAnswer, Refusal } from "../engine/engine.js";
import type { Site } from "../site.js";
import { Bookmark } from "./bookmark.js";
import { LogCopy, type LogOwner } from "./log-copy.js";
import { messages } from "./messages.js";

const PAUSE_MS = 1000;

/** Copies a container's log into its task's files. Only one of its calls may be going on at a time. */
export class ContainerLogs {
  readonly #site: Site;
  readonly #container: Container;
  readonly #owner: LogOwner;
  readonly #bookmark: Bookmark;
  readonly #log: Logger;
  #hasWarned = false;

  constructor(site: Site, container: Container, runId: string, owner: LogOwner) {
    this.#site = site;
    this.#container = container;
    this.#owner = owner;
    this.#bookmark = new Bookmark(site.stateDir, runId);
    this.#log = site.world.log.child({ allocation: owner.allocationId, task: owner.taskName });
  }

  /** Goes on until it is aborted, unless the container's logging driver keeps nothing to read. */
  async follow(signal: AbortSignal): Promise<void> {
    for (;;) {
      try {
        await this.#copy(true, signal);
      } catch (error) {
        if (error instanceof Refusal) this.#warn(error);
        else if (!(error instanceof NoAnswer)) throw error;
        if (isRefusal(error, 501)) return;
      }
      await sleep(this.#site.world.clock, PAUSE_MS, signal);
    }
  }

  /** For a container that has exited. A log that the daemon will not give must not keep its task alive. */
  async finish(signal: AbortSignal): Promise<void> {
    await this.#copy(false, signal).catch((error: unknown) => {
      if (!(error instanceof Refusal)) throw error;
      this.#warn(error);
    });
  }

  async #copy(follow: boolean, signal: AbortSignal): Promise<void> {
    const { Id, Config } = this.#container;
    const copy = new LogCopy(this.#owner, this.#bookmark, (error) => this.#warn(error));
    const query = { follow, stdout: true, stderr: true, timestamps: true, since: copy.since };
    const chunks = await this.#site.engine.stream(`GET /containers/${Id}/logs`, signal, { query });
    for await (const batch of messages(chunks, Config.Tty)) {
      // The next reading may have begun already.
      signal.throwIfAborted();
      copy.add(batch);
    }
  }

  #warn(err: unknown): void {
    if (!this.#hasWarned) this.#log.warn({ err }, "cannot copy all of a container's output");
    this.#hasWarned = true;
  }
}
