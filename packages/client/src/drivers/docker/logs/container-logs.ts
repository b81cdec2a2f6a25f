import { type Logger, sleep } from "@drover/base";
import { parseByteSize } from "@drover/model";
import type { Container } from "../engine/containers.js";
import { isRefusal, NoAnswer, Refusal } from "../engine/engine.js";
import type { Site } from "../site.js";
import { Bookmark } from "./bookmark.js";
import { Doubter } from "./doubt.js";
import { LogCopy, type LogOwner } from "./log-copy.js";
import { messages } from "./messages.js";

/** Before asking again: after a doubt, and after the daemon has ended or refused the log. */
const [SHORT_PAUSE_MS, LONG_PAUSE_MS] = [100, 1000];
/** How many of the last messages to ask for, until they reach back to what has been copied. Asking by time has the daemon read all its files. */
const TAILS = [2 ** 5, 2 ** 8, 2 ** 11, 2 ** 14, 2 ** 17, 2 ** 20];

type Ending = "ended" | "in doubt" | "too short";

/** Copies a container's log into its task's files. Only one of its calls may be going on at a time. */
export class ContainerLogs {
  readonly #site: Site;
  readonly #container: Container;
  readonly #owner: LogOwner;
  readonly #bookmark: Bookmark;
  readonly #doubter: Doubter;
  readonly #log: Logger;
  #hasWarned = false;

  constructor(site: Site, container: Container, runId: string, owner: LogOwner) {
    this.#site = site;
    this.#container = container;
    this.#owner = owner;
    this.#bookmark = new Bookmark(site.stateDir, runId);
    this.#doubter = new Doubter(
      site.world.clock,
      parseByteSize(container.HostConfig?.LogConfig.Config?.["max-size"] ?? "") || Infinity,
    );
    this.#log = site.world.log.child({ allocation: owner.allocationId, task: owner.taskName });
  }

  /** Goes on until it is aborted, unless the container's logging driver keeps nothing to read. */
  async follow(signal: AbortSignal): Promise<void> {
    for (;;) {
      let pauseMs = LONG_PAUSE_MS;
      try {
        if ((await this.#copy(true, signal)) === "in doubt") pauseMs = SHORT_PAUSE_MS;
      } catch (error) {
        if (error instanceof Refusal) this.#warn(error);
        else if (!(error instanceof NoAnswer)) throw error;
        if (isRefusal(error, 501)) return;
      }
      await sleep(this.#site.world.clock, pauseMs, signal);
    }
  }

  /** For a container that has exited. A log that the daemon will not give must not keep its task alive. */
  async finish(signal: AbortSignal): Promise<void> {
    await this.#copy(false, signal).catch((error: unknown) => {
      if (!(error instanceof Refusal)) throw error;
      this.#warn(error);
    });
  }

  async #copy(follow: boolean, signal: AbortSignal): Promise<Ending> {
    const copy = new LogCopy(this.#owner, this.#bookmark, (error) => this.#warn(error));
    for (const tail of copy.since > 0 ? TAILS : []) {
      const ending = await this.#read(copy, { follow, tail }, signal);
      if (ending !== "too short") return ending;
    }
    return this.#read(copy, { follow, since: copy.since }, signal);
  }

  async #read(
    copy: LogCopy,
    part: { follow: boolean; tail?: number; since?: number },
    signal: AbortSignal,
  ): Promise<Ending> {
    const { engine } = this.#site;
    const { Id, Config } = this.#container;
    const isDoubtful = part.follow ? this.#doubter.begin() : () => false;
    const query = { ...part, stdout: true, stderr: true, timestamps: true };
    let overlaps = part.tail === undefined;
    for await (const batch of messages(
      await engine.stream(`GET /containers/${Id}/logs`, signal, { query }),
      Config.Tty,
    )) {
      // The next reading may have begun already.
      signal.throwIfAborted();
      if (!batch[0]) continue;
      overlaps ||= copy.hasPassed(batch[0]);
      if (!overlaps) return "too short";
      const doubted = batch.findIndex(isDoubtful);
      copy.add(doubted < 0 ? batch : batch.slice(0, doubted));
      if (doubted >= 0) return "in doubt";
    }
    return "ended";
  }

  #warn(err: unknown): void {
    if (!this.#hasWarned) this.#log.warn({ err }, "cannot copy all of a container's output");
    this.#hasWarned = true;
  }
}
