import { type Cancel, type KeyValueStore, type StoreChange, type World } from "@drover/base";
import { seal } from "./sealed.js";

const RETRY_MS = 1000;

/**
 * Writes behind its callers. Changes made in one synchronous step are written atomically, and only
 * a key's latest value is. What a full disk refuses is kept and tried again.
 */
export class Writer {
  readonly #world: World;
  readonly #store: KeyValueStore;
  #changes = new Map<string, unknown>();
  #sync = false;
  /** The last write that was asked for, and whether it can still take changes. */
  #latest = Promise.resolve();
  #gathering = false;
  #cancelRetry: Cancel | undefined;

  constructor(world: World, store: KeyValueStore) {
    this.#world = world;
    this.#store = store;
  }

  /** Undefined deletes the key. The value must not change afterwards. */
  set(key: string, value: unknown): void {
    this.#changes.set(key, value);
    this.#schedule();
  }

  /** Resolves once all that has been set would survive the agent's death, or with `sync` a power cut. */
  written({ sync }: { sync: boolean }): Promise<void> {
    this.#sync ||= sync;
    if (this.#changes.size > 0 || sync) this.#schedule();
    return this.#latest;
  }

  /** Tries one last time. */
  async close(): Promise<void> {
    await this.written({ sync: false }).catch(() => {});
    this.#cancelRetry?.();
  }

  #schedule(): void {
    if (this.#gathering) return;
    this.#gathering = true;
    const write = (): Promise<void> => this.#write();
    this.#latest = this.#latest.then(write, write);
    this.#latest.catch((err: unknown) => this.#world.log.error({ err }, "cannot write the client's store"));
  }

  async #write(): Promise<void> {
    const [changes, sync] = [this.#changes, this.#sync];
    [this.#changes, this.#sync, this.#gathering] = [new Map<string, unknown>(), false, false];
    this.#cancelRetry?.();
    const batch = [...changes].map(([key, value]): StoreChange =>
      value === undefined ? { type: "delete", key } : { type: "put", key, value: seal(value) },
    );
    try {
      await this.#store.write(batch, { sync });
    } catch (error) {
      this.#changes = new Map([...changes, ...this.#changes]);
      this.#sync ||= sync;
      this.#cancelRetry = this.#world.clock.after(RETRY_MS, () => this.#schedule());
      throw error;
    }
  }
}
