// Asks Consul how the node's checks stand: one request a second for each namespace, and none while there is no check.
import { type Dictionary, Notifier, PeerRefusal, sleep } from "@drover/base";
import { type AgentCheck, agentChecks } from "@drover/consul";
import { type ConsulParts, isOutage } from "./parts.js";

const POLL_MS = 1000;

export interface CheckReader {
  /** Empty for none. */
  readonly namespace: string;
  /** With all the checks in that namespace by their IDs, or undefined if Consul would not say. */
  read(checks: Dictionary<AgentCheck> | undefined): void;
}

export class CheckPoll {
  readonly #parts: ConsulParts;
  readonly #onOutage: () => void;
  readonly #readers = new Set<CheckReader>();
  readonly #joined = new Notifier();
  /** The namespaces whose refusal has been logged. */
  readonly #refusing = new Set<string>();

  constructor(parts: ConsulParts, onOutage: () => void) {
    this.#parts = parts;
    this.#onOutage = onOutage;
  }

  add(reader: CheckReader): void {
    this.#readers.add(reader);
    this.#joined.notify();
  }

  delete(reader: CheckReader): void {
    this.#readers.delete(reader);
  }

  async run(signal: AbortSignal): Promise<void> {
    for (let pauseMs = POLL_MS; ;) {
      await this.#joined.until(() => this.#readers.size > 0, signal);
      await sleep(this.#parts.world.clock, pauseMs, signal);
      pauseMs = POLL_MS;
      const lists = new Map<string, Dictionary<AgentCheck> | undefined>();
      // One that joins meanwhile is not told of a list from before its time.
      for (const reader of Array.from(this.#readers)) {
        const { namespace } = reader;
        if (!lists.has(namespace))
          try {
            lists.set(namespace, await agentChecks(this.#parts.api, namespace, signal));
            this.#refusing.delete(namespace);
          } catch (error) {
            signal.throwIfAborted();
            lists.set(namespace, undefined);
            this.#failed(namespace, error);
            if (error instanceof PeerRefusal) pauseMs = Math.max(pauseMs, error.retryAfterMs);
          }
        if (this.#readers.has(reader)) reader.read(lists.get(namespace));
      }
    }
  }

  #failed(namespace: string, err: unknown): void {
    if (isOutage(err)) return this.#onOutage();
    if (!this.#refusing.has(namespace))
      this.#parts.world.log.warn({ err, namespace }, "cannot read checks from Consul");
    this.#refusing.add(namespace);
  }
}
