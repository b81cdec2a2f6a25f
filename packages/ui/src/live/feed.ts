// The one event stream that a page holds. It tells queries when to ask again, and the page whether it is current.
import { hasCode, systemClock } from "@drover/base";
import type { BrowserDrover, ClusterEvent } from "@drover/sdk/browser";
import { wait } from "./wait.js";

/** The agent sends a heartbeat every 10 s. */
const SILENCE_MS = 25_000;
const RETRY_MS = { first: 250, most: 3000 };
const POLL_MS = 5000;
/** An index that is yet to come starts the stream now. */
const FROM_NOW = Number.MAX_SAFE_INTEGER;

/** It is "polling" where there is no stream for this token, or on this server. */
export type Contact = "connecting" | "live" | "polling" | "reconnecting";

/** With no event, anything may have changed. */
export type Listener = (event?: ClusterEvent) => void;

export class Feed {
  readonly #listeners = new Set<Listener>();

  listen(listener: Listener, signal: AbortSignal): void {
    this.#listeners.add(listener);
    signal.addEventListener("abort", () => this.#listeners.delete(listener));
  }

  tell(event?: ClusterEvent): void {
    for (const listener of this.#listeners) listener(event);
  }

  async follow(drover: BrowserDrover, show: (contact: Contact) => void, signal: AbortSignal): Promise<void> {
    for (let retryMs = RETRY_MS.first; !signal.aborted; retryMs = Math.min(2 * retryMs, RETRY_MS.most)) {
      const opened = (): void => {
        retryMs = RETRY_MS.first;
        show("live");
        this.tell();
      };
      const error = await this.#stream(drover, opened, signal).catch((cause: unknown) => cause);
      if (signal.aborted) return;
      // The token may be what has changed.
      if (hasCode(error, "forbidden")) this.tell();
      if (hasCode(error, "invalid")) return this.poll(drover, show, signal);
      show("reconnecting");
      await wait(retryMs, signal);
    }
  }

  async poll(drover: BrowserDrover, show: (contact: Contact) => void, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const leader = await drover.status.leader({}, { signal }).catch(() => "");
      if (signal.aborted) return;
      show(leader === "" ? "reconnecting" : "polling");
      this.tell();
      await wait(POLL_MS, signal);
    }
  }

  async #stream(drover: BrowserDrover, opened: () => void, wanted: AbortSignal): Promise<void> {
    const silence = new AbortController();
    let cancel = systemClock.after(SILENCE_MS, () => silence.abort());
    let isOpen = false;
    const onHeard = (): void => {
      cancel();
      cancel = systemClock.after(SILENCE_MS, () => silence.abort());
      if (!isOpen) opened();
      isOpen = true;
    };
    const options = { signal: AbortSignal.any([wanted, silence.signal]), onHeard };
    try {
      for await (const event of drover.events.stream({ namespace: "*", index: FROM_NOW }, options))
        this.tell(event);
    } finally {
      cancel();
    }
  }
}

/** Each subject is a topic, or `TOPIC:KEY`. */
export function concerns({ Topic, Key, FilterKeys }: ClusterEvent, subjects: readonly string[]): boolean {
  return [Topic, ...[Key, ...(FilterKeys ?? [])].map((key) => `${Topic}:${key}`)].some((one) =>
    subjects.includes(one),
  );
}
