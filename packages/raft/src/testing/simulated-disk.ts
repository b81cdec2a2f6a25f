import { type Clock, type KeyValueStore, type Random } from "@drover/base";
import type { Disk } from "../storage/disk.js";
import { MemoryDisk } from "../storage/memory-disk.js";

/** A disk on a simulated clock. It outlives the processes that use it. */
export class SimulatedDisk {
  /** What is on it, for a test to inspect or to damage. */
  readonly contents = new MemoryDisk();
  /** How long an operation takes. */
  delay = { minMs: 0.2, maxMs: 2 };
  /** While set, every operation rejects with it. */
  failure: Error | undefined;
  readonly #clock: Clock;
  readonly #random: Random;
  #crashes = 0;
  #stalled: (() => void)[] | undefined;

  constructor(clock: Clock, random: Random) {
    this.#clock = clock;
    this.#random = random;
  }

  /** A power cut. What was not synced is lost, and the processes that had the disk get no more answers. */
  crash(): void {
    this.#crashes++;
    this.contents.store.loseUnsynced();
  }

  /** Operations hang until `resume`. */
  stall(): void {
    this.#stalled ??= [];
  }

  resume(): void {
    const waiting = this.#stalled ?? [];
    this.#stalled = undefined;
    for (const go of waiting) go();
  }

  /** The disk as a new process sees it. */
  mount(): Disk {
    const { contents } = this;
    const { store } = contents;
    const crashes = this.#crashes;
    const pause = async (): Promise<void> => {
      const { minMs, maxMs } = this.delay;
      const delayMs = (minMs + this.#random.float() * (maxMs - minMs)) / 2;
      await new Promise<void>((go) => void this.#clock.after(delayMs, go));
      if (this.#stalled) await new Promise<void>((go) => this.#stalled?.push(go));
      if (crashes !== this.#crashes) await new Promise(() => {});
      if (this.failure) throw this.failure;
    };
    // With a pause on each side, a crash can come before an operation takes effect, or after it has and
    // before anyone knows.
    const slowly = async <T>(operation: () => Promise<T>): Promise<T> => {
      await pause();
      const result = await operation();
      await pause();
      return result;
    };
    async function* trickle<T>(items: AsyncIterable<T>): AsyncIterable<T> {
      await pause();
      yield* items;
    }
    const slowStore: KeyValueStore = {
      get: (key) => slowly(() => store.get(key)),
      entries: (range) => trickle(store.entries(range)),
      write: (changes, options) => slowly(() => store.write(changes, options)),
      reclaim: (range) => slowly(() => store.reclaim(range)),
      close: () => store.close(),
    };
    return {
      folder: contents.folder,
      open: () => slowly(async () => slowStore),
      has: (name) => slowly(() => contents.has(name)),
      read: (name) => trickle(contents.read(name)),
      async draft(name, chunks) {
        const draft = await slowly(() => contents.draft(name, chunks));
        return { commit: () => slowly(() => draft.commit()), discard: () => draft.discard() };
      },
    };
  }
}
