// The store's formats. One is migrated at start, in one synced write for each step, so a crash leaves it whole in
// either the old format or the new.
import { DroverError, type KeyValueStore } from "@drover/base";
import { seal, unseal } from "./sealed.js";

export const STORE_FORMAT = 2;
export const ALLOCATIONS = "allocation/";

type Contents = Map<string, unknown>;

/** By the format that each leads to. It gives the keys to write; undefined deletes one. */
const migrations: Readonly<Record<number, (contents: ReadonlyMap<string, unknown>) => Contents>> = {
  2: (contents) =>
    new Map([["census", [...contents.keys()].filter((key) => key.startsWith(ALLOCATIONS)).length]]),
};

/** Comes before anything else is read, since a later format may mean something else by it. */
export async function requireKnownFormat(store: KeyValueStore): Promise<void> {
  const bytes = await store.get("format");
  const format = bytes ? (unseal("format", bytes) as number) : STORE_FORMAT;
  if (format <= STORE_FORMAT) return;
  throw new DroverError(
    "unreadable",
    `The client's store is in format ${format}, and this version of drover reads up to ${STORE_FORMAT}.`,
    {
      hint: "Downgrades are unsupported. Run the newer version that wrote it, or drain this node and move client/ and alloc/ out of its data directory.",
    },
  );
}

/** `contents` is all that the store holds, and is kept in step. */
export async function migrate(store: KeyValueStore, contents: Contents): Promise<void> {
  for (let format = (contents.get("format") as number) + 1; format <= STORE_FORMAT; format++) {
    const changes = [...(migrations[format]?.(contents) ?? []), ["format", format] as const];
    await store.write(
      changes.map(([key, value]) =>
        value === undefined ? { type: "delete", key } : { type: "put", key, value: seal(value) },
      ),
      { sync: true },
    );
    for (const [key, value] of changes)
      if (value === undefined) contents.delete(key);
      else contents.set(key, value);
  }
}
