export type StoreChange =
  | { readonly type: "put"; readonly key: string; readonly value: Uint8Array }
  | { readonly type: "delete"; readonly key: string };

/** From `from` up to, and not including, `to`. */
export interface KeyRange {
  readonly from: string;
  readonly to: string;
}

/** Ordered storage with ASCII keys. Damage can go unnoticed here: checksums belong above it. */
export interface KeyValueStore {
  get(key: string): Promise<Uint8Array | undefined>;
  /** In key order. */
  entries(range: KeyRange): AsyncIterable<readonly [key: string, value: Uint8Array]>;
  /** Atomic. Only with `sync` is it sure to survive a power cut. Await one write before the next. */
  write(changes: readonly StoreChange[], options: { sync: boolean }): Promise<void>;
  /** Deletes a range and frees its space. Neither atomic nor synced. */
  reclaim(range: KeyRange): Promise<void>;
  close(): Promise<void>;
}

export function keysUnder(prefix: string): KeyRange {
  return { from: prefix, to: `${prefix}\x7f` };
}
