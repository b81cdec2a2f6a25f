import { deeper, type Meter, type Work } from "./meter.js";
import { isTrue, Mapping } from "./value.js";

/** Changes `target`, and maps inside it. Unless it `overwrites`, it fills only what is missing or empty. */
export function* merge(
  target: Mapping,
  source: Mapping,
  overwrites: boolean,
  meter: Meter,
  depth = 0,
): Work<Mapping> {
  const into = target.isNil ? meter.made(new Mapping([], target.of)) : target;
  for (const [key, theirs] of source.entries) {
    if (meter.tick()) yield;
    const ours = into.entries.get(key) ?? null;
    if (ours instanceof Mapping && theirs instanceof Mapping && ours.of === theirs.of) {
      if (isTrue(yield* merge(ours, theirs, overwrites, meter, deeper(depth))) && !ours.isNil) continue;
    }
    if (overwrites || (theirs !== null && !isTrue(ours))) meter.put(into, key, theirs);
  }
  return into;
}
