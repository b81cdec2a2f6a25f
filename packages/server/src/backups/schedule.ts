// Saves a snapshot at an interval, and keeps the newest few. Each server that is told to does so by itself.
import type { Folder, Meta } from "@drover/archive";
import { DroverError, type Duration, explain, isAbort, sleep, toMillis, type World } from "@drover/base";
import { rootKeyFile } from "@drover/model";

const RETRY_MS = 60_000;
/** The folder may share a disk with the log, which must never find it full. */
const RESERVE_BYTES = 64 << 20;

export interface Captured {
  readonly meta: Meta;
  /** It gives the same bytes each time, whatever has been applied since. */
  archive(): AsyncIterable<Uint8Array>;
}

export interface SnapshotSchedule {
  readonly interval: Duration;
  readonly retain: number;
  readonly folder: Folder;
}

export interface Scheduled extends World, SnapshotSchedule {
  /** It is new after a wipe, so a server that has lost its data never deletes the backups of that data. */
  readonly serverId: string;
  readonly capture: (signal: AbortSignal) => Promise<Captured>;
}

interface Saved {
  readonly name: string;
  readonly timeMs: number;
  readonly index: number;
  /** Left by a crash. */
  readonly isPartial: boolean;
}

export async function keepSchedule(scheduled: Scheduled, signal: AbortSignal): Promise<void> {
  const { clock, log, folder } = scheduled;
  const intervalMs = toMillis(scheduled.interval);
  let hadRootKey: boolean | undefined;
  for (let waitMs = await firstWaitMs(scheduled); ;) {
    await sleep(clock, waitMs, signal);
    const startMs = clock.monotonicMs();
    try {
      const { Drover } = await saveOne(scheduled, signal);
      if (Drover.HadRootKey !== hadRootKey) tellOfRootKey(scheduled, Drover);
      hadRootKey = Drover.HadRootKey;
      waitMs = Math.max(0, startMs + intervalMs - clock.monotonicMs());
    } catch (error) {
      if (isAbort(error, signal)) return;
      log.error({ folder: folder.path, reason: explain(error) }, "a scheduled snapshot failed");
      waitMs = Math.min(intervalMs, RETRY_MS);
    }
  }
}

/** Counts from the last file, so that a server which restarts often still saves on time. */
async function firstWaitMs(scheduled: Scheduled): Promise<number> {
  // A folder that cannot be read is reported by the first save.
  const newest = (await ownFiles(scheduled).catch(() => [])).find(({ isPartial }) => !isPartial);
  const ageMs = toMillis(scheduled.clock.now()) - (newest?.timeMs ?? -Infinity);
  return ageMs < 0 ? 0 : Math.max(0, toMillis(scheduled.interval) - ageMs);
}

function tellOfRootKey({ log }: Scheduled, { ClusterID, HadRootKey }: Meta["Drover"]): void {
  const file = rootKeyFile(ClusterID);
  if (HadRootKey)
    log.info({ file }, "keep a copy of the root key: the variables and signing keys in snapshots need it");
  else
    log.warn(
      { file },
      "this server lacks the root key that the variables and signing keys in snapshots need",
    );
}

async function saveOne(scheduled: Scheduled, signal: AbortSignal): Promise<Meta> {
  const { folder, retain, log } = scheduled;
  const captured = await scheduled.capture(signal);
  const { Index, Size, Drover } = captured.meta;
  const earlier = await ownFiles(scheduled);
  for (const { name, isPartial } of earlier) if (isPartial) await folder.remove(name);
  const [free, needed] = [await folder.freeBytes(), Size + RESERVE_BYTES];
  if (free < needed)
    throw new DroverError(
      "unavailable",
      `The disk has ${Math.floor(free / 2 ** 20)} MiB free, and ${Math.ceil(needed / 2 ** 20)} MiB are needed.`,
    );

  const time = Drover.Created.replace(/\.\d+/, "").replaceAll(/[-:]/g, "");
  const name = `${prefixOf(scheduled)}${time}-${Index}.snap`;
  await folder.save(name, captured.archive());
  log.info({ folder: folder.path, file: name }, "saved a scheduled snapshot");
  const whole = earlier.filter((file) => !file.isPartial && file.name !== name);
  for (const old of whole.slice(retain - 1)) await folder.remove(old.name);
  return captured.meta;
}

/** Newest first. The index decides, since the clock can go back. */
async function ownFiles(scheduled: Scheduled): Promise<Saved[]> {
  const prefix = prefixOf(scheduled);
  const files = (await scheduled.folder.list()).flatMap((name): Saved[] => {
    const own = name.startsWith(prefix) ? name.slice(prefix.length) : "";
    const [, time, index, partial] = /^(\d{8}T\d{6}Z)-(\d+)\.snap(\.\d+\.partial)?$/.exec(own) ?? [];
    if (time === undefined) return [];
    const timeMs = Date.parse(time.replace(/(....)(..)(..)T(..)(..)/, "$1-$2-$3T$4:$5:"));
    return [{ name, timeMs, index: Number(index), isPartial: partial !== undefined }];
  });
  return files.sort((a, b) => b.index - a.index || b.timeMs - a.timeMs);
}

function prefixOf({ serverId }: Scheduled): string {
  return `drover-${serverId.slice(0, 8)}-`;
}
