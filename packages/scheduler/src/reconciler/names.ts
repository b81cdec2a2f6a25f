// Which indexes allocations take, as in `job.group[3]`.
import { type Allocation, allocationIndex } from "@drover/model";

export function indexOf({ Name }: Allocation): number {
  return allocationIndex(Name);
}

export function lowestFirst(allocations: readonly Allocation[]): Allocation[] {
  return allocations.toSorted((a, b) => indexOf(a) - indexOf(b));
}

export function freeIndexes(count: number, taken: ReadonlySet<number>): number[] {
  const free: number[] = [];
  for (let index = 0; free.length < count; index++) if (!taken.has(index)) free.push(index);
  return free;
}

/** A canary takes the name of an allocation that it will replace, where there is one. */
export function canaryIndexes(
  wanted: number,
  group: {
    count: number;
    taken: ReadonlySet<number>;
    outdated: readonly Allocation[];
    canaries: Iterable<Allocation>;
  },
): number[] {
  if (wanted <= 0) return [];
  const ofCanaries = new Set([...group.canaries].map(indexOf));
  const isUsable = (index: number): boolean => index < group.count && !ofCanaries.has(index);
  const preferred = new Set([
    ...lowestFirst(group.outdated).map(indexOf).filter(isUsable),
    ...freeIndexes(wanted, group.taken).filter(isUsable),
  ]);
  for (let index = group.count; preferred.size < wanted; index++)
    if (!ofCanaries.has(index)) preferred.add(index);
  return [...preferred].slice(0, wanted);
}
