// How tables are brought from one feature level to the next. It happens inside the entry that raises the level, or
// that swaps in an older backup, so on every server alike, and again whenever that entry is replayed.
import { eachTable, ONLY_ROW, type WritableTables } from "./tables/tables.js";

type Migration = (tables: WritableTables, index: number) => void;

/** By the level that each leads to. */
const migrations: Readonly<Record<number, Migration>> = {
  /** A region that had copied its tokens from another could be left open to a bootstrap. */
  2({ aclTokens, aclBootstrap }, index) {
    if (aclTokens.size > 0 && !aclBootstrap.get(ONLY_ROW)) aclBootstrap.put({ ModifyIndex: index });
  },
};

/** No follower hears of the rows that change: they are to mean what they meant before. */
export function migrate(tables: WritableTables, from: number, to: number, index: number): void {
  for (let level = from + 1; level <= to; level++) migrations[level]?.(tables, index);
  for (const table of eachTable(tables)) table.takeChanges();
}
