// Which finished allocations lose their folders. collector.ts acts on it.
import type { DiskStats } from "@drover/api";
import { compareText, type Duration, minutes } from "@drover/base";

export interface GarbageLimits {
  readonly interval: Duration;
  /** Those that have yet to finish count too. */
  readonly maxAllocations: number;
  readonly diskPercent: number;
  readonly inodePercent: number;
}

export const DEFAULT_LIMITS: GarbageLimits = {
  interval: minutes(1),
  maxAllocations: 50,
  diskPercent: 80,
  inodePercent: 70,
};

/** An allocation that has a folder, or is about to. */
export interface Holding {
  readonly id: string;
  /** Undefined until it has ended. */
  readonly finishedAt: number | undefined;
  /** Its files are on their way to a successor. */
  readonly isNeeded: boolean;
  /** A successor may yet come for its files. */
  readonly mayBeNeeded: boolean;
}

export interface Culling<H> {
  readonly doomed: readonly H[];
  readonly reason: string;
}

type Fullness = Pick<DiskStats, "UsedPercent" | "InodesUsedPercent">;

/** Those that may go, in the order in which they do. */
export function collectable<H extends Holding>(holdings: readonly H[]): H[] {
  return holdings
    .filter(({ finishedAt, isNeeded }) => finishedAt !== undefined && !isNeeded)
    .sort(
      (a, b) =>
        Number(a.mayBeNeeded) - Number(b.mayBeNeeded) ||
        (a.finishedAt ?? 0) - (b.finishedAt ?? 0) ||
        compareText(a.id, b.id),
    );
}

/** The next step. A full disk costs one folder at a time, since nobody knows how much each will free. */
export function nextCulling<H extends Holding>(
  holdings: readonly H[],
  disk: Fullness,
  limits: GarbageLimits,
): Culling<H> | undefined {
  const excess = holdings.length - limits.maxAllocations;
  const reason =
    excess > 0
      ? `the node had more than ${limits.maxAllocations} allocations (gc_max_allocs)`
      : shortageOn(disk, limits);
  const doomed = collectable(holdings).slice(0, Math.max(1, excess));
  return reason !== undefined && doomed.length > 0 ? { doomed, reason } : undefined;
}

/** As a reason for collecting. Undefined if there is none. */
export function shortageOn(disk: Fullness, { diskPercent, inodePercent }: GarbageLimits): string | undefined {
  if (disk.UsedPercent > diskPercent)
    return `the node's disk was ${Math.ceil(disk.UsedPercent)}% full, and gc_disk_usage_threshold is ${diskPercent}`;
  if (disk.InodesUsedPercent > inodePercent)
    return `${Math.ceil(disk.InodesUsedPercent)}% of the node's inodes were in use, and gc_inode_usage_threshold is ${inodePercent}`;
  return undefined;
}
