import type { Dictionary } from "@drover/base";
import type { Block, Infer } from "./block.js";

type Row = Dictionary<unknown>;

export interface LevelNeed {
  readonly level: number;
  /** The field that needs it, as in HCL. */
  readonly field: string;
}

const FIRST: LevelNeed = { level: 1, field: "" };

/** The highest feature level that anything set in a record needs. */
export function levelNeededBy<B extends Block>(block: B, record: Infer<B>): LevelNeed {
  let need = FIRST;
  const note = (other: LevelNeed): void => void (need = other.level > need.level ? other : need);
  for (const { key, hclName, since = 0, shape } of block.recent) {
    const value = (record as Row)[key];
    if (value === undefined || value === null) continue;
    note({ level: since, field: hclName || key });
    if (!("block" in shape)) continue;
    for (const item of shape.kind === "one" ? [value] : Object.values(value))
      note(levelNeededBy(shape.block, item as Row));
  }
  return need;
}
