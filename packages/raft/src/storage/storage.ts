// Opens a server's folder, and checks that its three parts agree.
import type { KeyValueStore, Random } from "@drover/base";
import type { Vote } from "../core/core.js";
import { Log } from "../core/log.js";
import type { Disk } from "./disk.js";
import { damage } from "./format.js";
import { LogStore } from "./log-store.js";
import { SnapshotFile } from "./snapshot-file.js";
import { StateFile } from "./state-file.js";

export interface Storage {
  readonly state: StateFile;
  readonly entries: LogStore;
  readonly snapshot: SnapshotFile;
  /** What the core starts from. */
  readonly recovered: { readonly log: Log; readonly vote: Vote };
}

/** The folder stays locked until `use` has settled. */
export async function withStorage<T>(
  disk: Disk,
  random: Random,
  use: (storage: Storage) => Promise<T>,
): Promise<T> {
  const store = await disk.open();
  try {
    return await use(await recover(disk, store, random));
  } finally {
    await store.close();
  }
}

async function recover(disk: Disk, store: KeyValueStore, random: Random): Promise<Storage> {
  const source = `The Raft data in ${disk.folder}`;
  const found = await StateFile.load(disk);
  const entries = new LogStore(store, disk.folder);
  await entries.open({ firstStart: !found });
  const snapshot = new SnapshotFile(disk);
  const header = await snapshot.open();
  if (entries.base.index > snapshot.index)
    throw damage(source, `no snapshot covers the entries up to ${entries.base.index}`);

  const log = new Log(entries.base, found?.synced.founders ?? []);
  for await (const entry of entries.all()) log.recover(entry);
  // A crash may have come between saving a snapshot and bringing the log and the term into line with it.
  if (header) log.adopt(header);

  // The state file is made last, so a first start that was cut short is simply made again.
  if (!found && log.lastIndex > 0) throw damage(source, "the state file is missing");
  const state = found ?? (await StateFile.create(disk, random.uuid()));
  const { term, votedFor, settledIndex } = state.synced;
  if (log.lastIndex < settledIndex)
    throw damage(source, `the log ends at entry ${log.lastIndex}, but had reached ${settledIndex}`);
  log.commitTo(settledIndex);
  const vote =
    header && header.commitTerm > term ? { term: header.commitTerm, votedFor: undefined } : undefined;
  return { state, entries, snapshot, recovered: { log, vote: vote ?? { term, votedFor } } };
}
