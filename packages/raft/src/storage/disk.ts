import { DroverError, type KeyValueStore, messageOf } from "@drover/base";

export type Chunks = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** A file's next content, synced and not yet in its place. */
export interface Draft {
  /** Replaces the file in one step, which is durable once this resolves. */
  commit(): Promise<void>;
  discard(): Promise<void>;
}

/** One server's folder: a store for the log, and files that are only ever replaced whole. */
export interface Disk {
  /** What messages call it. */
  readonly folder: string;
  /** Comes first, and locks the folder until the store is closed. */
  open(): Promise<KeyValueStore>;
  has(name: string): Promise<boolean>;
  /** The file as it is when the first chunk is read, even if it is replaced later. */
  read(name: string): AsyncIterable<Uint8Array>;
  draft(name: string, chunks: Chunks): Promise<Draft>;
}

export function unwritable(folder: string, cause: unknown): DroverError {
  return new DroverError("internal", `Cannot write to ${folder}: ${messageOf(cause)}`, {
    hint: "Check that data_dir is a folder that this user may write to, on a disk with free space.",
    cause,
  });
}
