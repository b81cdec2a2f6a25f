// Feeds that several templates follow, each of which runs once, for as long as any of them does.
import { childOf, explain, isAbort, untilAborted } from "@drover/base";
import type { News } from "./watches.js";

export type Hear = (news: News) => void;

interface Running {
  readonly listeners: Set<Hear>;
  readonly controller: AbortController;
  latest?: News;
}

export class SharedFeeds {
  readonly #byKey = new Map<string, Running>();

  /** Tells of the latest news and of all that follows, until the signal aborts. Only the first for a key is run. */
  async follow(
    key: string,
    run: (tell: Hear, signal: AbortSignal) => Promise<void>,
    hear: Hear,
    signal: AbortSignal,
  ): Promise<void> {
    // Not in the middle of the pass that asked.
    await Promise.resolve();
    const known = this.#byKey.get(key);
    const feed = known ?? {
      listeners: new Set<Hear>(),
      controller: childOf(new AbortController().signal).controller,
    };
    this.#byKey.set(key, feed);
    feed.listeners.add(hear);
    if (known?.latest) hear(known.latest);
    if (!known) start(feed, run);
    await untilAborted(signal);
    feed.listeners.delete(hear);
    if (feed.listeners.size > 0) return;
    this.#byKey.delete(key);
    feed.controller.abort();
  }
}

/** Its listeners own it together, so a fault in it is theirs, and fails their templates. */
function start(feed: Running, run: (tell: Hear, signal: AbortSignal) => Promise<void>): void {
  const { signal } = feed.controller;
  const tell = (news: News): void => {
    feed.latest = news;
    for (const hear of feed.listeners) hear(news);
  };
  run(tell, signal).catch((error: unknown) => {
    if (!isAbort(error, signal)) tell({ refusal: explain(error) });
  });
}
