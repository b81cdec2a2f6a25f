import type { KeyRange, KeyValueStore, StoreChange } from "./store.js";

/** A store that, like a disk, keeps only what was synced when the power goes. */
export class MemoryStore implements KeyValueStore {
  #visible = new Map<string, Uint8Array>();
  readonly #durable = new Map<string, Uint8Array>();
  #unsynced: StoreChange[] = [];

  loseUnsynced(): void {
    this.#unsynced = [];
    this.#visible = new Map(this.#durable);
  }

  async get(key: string): Promise<Uint8Array | undefined> {
    return this.#visible.get(key);
  }

  async *entries(range: KeyRange): AsyncIterable<readonly [string, Uint8Array]> {
    yield* this.#keysIn(range).map((key) => [key, this.#visible.get(key) as Uint8Array] as const);
  }

  async write(changes: readonly StoreChange[], { sync }: { sync: boolean }): Promise<void> {
    for (const change of changes) {
      const copy = change.type === "put" ? { ...change, value: Uint8Array.from(change.value) } : change;
      applyTo(this.#visible, copy);
      this.#unsynced.push(copy);
    }
    if (sync) for (const change of this.#unsynced.splice(0)) applyTo(this.#durable, change);
  }

  reclaim(range: KeyRange): Promise<void> {
    return this.write(
      this.#keysIn(range).map((key) => ({ type: "delete", key })),
      { sync: false },
    );
  }

  async close(): Promise<void> {}

  #keysIn({ from, to }: KeyRange): string[] {
    return [...this.#visible.keys()].filter((key) => key >= from && key < to).sort();
  }
}

function applyTo(values: Map<string, Uint8Array>, change: StoreChange): void {
  if (change.type === "put") values.set(change.key, change.value);
  else values.delete(change.key);
}
