import type { Dictionary } from "@drover/base";
import type { Block, Infer } from "./block.js";
import { isEqual } from "./values.js";

type Row = Dictionary<unknown>;

/** Whether two records agree in all that users write. */
export function isSameSpec<B extends Block>(block: B, a: Infer<B>, b: Infer<B>): boolean {
  return block.entries.every(
    ({ key, fate }) => fate === "server-owned" || isEqual((a as Row)[key], (b as Row)[key]),
  );
}

/** Whether two records differ in a field that replaces the task, at any depth of single blocks. */
export function forcesReplacement<B extends Block>(block: B, a: Infer<B>, b: Infer<B>): boolean {
  return block.entries.some(({ key, shape, replacesTask }) => {
    const [before, after] = [(a as Row)[key], (b as Row)[key]];
    if (replacesTask) return !isEqual(before, after);
    return (
      shape.kind === "one" &&
      !!before &&
      !!after &&
      forcesReplacement(shape.block, before as Row, after as Row)
    );
  });
}
