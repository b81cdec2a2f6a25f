import type { ClassicLevel } from "classic-level";
import { DroverError, messageOf, systemCode } from "../errors.js";
import type { KeyValueStore } from "../store.js";

type Database = ClassicLevel<string, Uint8Array>;

/**
 * Opens LevelDB in a folder, making it if need be. Only one process can have it open. Its buffer of `bufferBytes`
 * keeps what has been overwritten too, so in time it fills, however little the store holds.
 */
export async function openLevelStore(folder: string, bufferBytes = 4 << 20): Promise<KeyValueStore> {
  let db = await open(folder, bufferBytes);
  let isTorn = false;
  return {
    get: (key) => db.get(key),
    entries: ({ from, to }) => db.iterator({ gte: from, lt: to, highWaterMarkBytes: 1 << 20 }),
    async write(changes, { sync }) {
      // After a write that failed part way, LevelDB takes more, and drops them all at its next start.
      if (isTorn) {
        await db.close();
        db = await open(folder, bufferBytes);
      }
      // A chained batch costs under half of what an array does.
      const batch = db.batch();
      for (const change of changes) {
        if (change.type === "put") batch.put(change.key, change.value);
        else batch.del(change.key);
      }
      isTorn = false;
      await batch.write({ sync }).catch((error: unknown) => {
        isTorn = true;
        throw error;
      });
    },
    async reclaim({ from, to }) {
      await db.clear({ gte: from, lt: to });
      await db.compactRange(from, to);
    },
    close: () => db.close(),
  };
}

/** Whether LevelDB failed because its files are damaged, cut short or gone, and not for want of rights or space. */
export function isLevelDamage(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  return (
    /^Corruption: |^IO error: .*(No such file|Invalid argument|Input\/output error)/.test(error.message) ||
    isLevelDamage(error.cause)
  );
}

async function open(folder: string, bufferBytes: number): Promise<Database> {
  const { Level } = await import("level");
  const db = new Level<string, Uint8Array>(folder, {
    valueEncoding: "view",
    writeBufferSize: bufferBytes,
    cacheSize: 2 * bufferBytes,
  });
  try {
    await db.open();
    // Under Node, `Level` is `ClassicLevel`; its own type leaves out what browsers lack.
    return db as unknown as Database;
  } catch (error) {
    const cause = error instanceof Error && error.cause ? error.cause : error;
    if (systemCode(cause) === "LEVEL_LOCKED") {
      throw new DroverError("conflict", `The data in ${folder} is locked by another process.`, {
        hint: "Stop the agent that is using it, or give this one its own data_dir.",
        cause,
      });
    }
    throw new DroverError("unreadable", `Cannot open the data in ${folder}: ${messageOf(cause)}`, { cause });
  }
}
