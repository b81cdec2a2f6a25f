import type { JobPatch } from "@drover/model";

type Container = Record<string, unknown> | unknown[];

/** So that taking an item out of a list moves none that is yet to be reached. */
export function inSafeOrder(patch: readonly JobPatch[]): JobPatch[] {
  const positionOf = ({ path }: JobPatch): number => Number(path.slice(path.lastIndexOf("/") + 1));
  const removals = patch.filter(({ op }) => op === "remove").sort((a, b) => positionOf(b) - positionOf(a));
  return [...patch.filter(({ op }) => op !== "remove"), ...removals];
}

/** It copies only what is on the paths. It knows the forms that concessions use, and no others. */
export function patched<T extends object>(record: T, patch: readonly JobPatch[]): T {
  return patch.reduce(
    (sofar, one) => changed(sofar as Container, one.path.split("/").slice(1), one) as T,
    record,
  );
}

function changed(container: Container, [step = "", ...rest]: readonly string[], one: JobPatch): Container {
  const at = (old: unknown): unknown =>
    rest.length > 0 ? changed(old as Container, rest, one) : one.op === "remove" ? undefined : one.value;
  if (!Array.isArray(container)) return { ...container, [step]: at(container[step]) };
  if (step === "-") return [...container, at(undefined)];
  const item = at(container[Number(step)]);
  return container.toSpliced(Number(step), 1, ...(item === undefined ? [] : [item]));
}
