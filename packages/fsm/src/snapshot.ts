// A snapshot is a header, then slices that each hold some rows of one table.
import { DroverError, pack, quote, type UnixNanos, unpack } from "@drover/base";
import { requireLevel } from "./entry.js";
import type { Marks, Row } from "./tables/table.js";
import { eachTable, type WritableTables } from "./tables/tables.js";

const ROWS_PER_SLICE = 500;
const BULKY_ROWS_PER_SLICE = 8;

/** What the state holds beside its tables. */
export interface Header {
  /** The cluster's feature level, which is also the snapshot's format version. */
  readonly level: number;
  /** Of the last entry. */
  readonly time: UnixNanos;
}

interface Slice {
  readonly table: string;
  readonly marks: Marks;
  readonly rows: readonly Row[];
}

/** Rows never change, so holding on to them captures the state; packing waits until a slice is drawn. */
export function writeSnapshot(header: Header, tables: WritableTables): Iterable<Uint8Array> {
  const captured = eachTable(tables).map((table) => ({ table, ...table.capture() }));
  return (function* (): Iterable<Uint8Array> {
    yield pack(header);
    for (const { table, rows, marks } of captured) {
      const step = table.shape.bulky ? BULKY_ROWS_PER_SLICE : ROWS_PER_SLICE;
      // An empty table still has its marks to keep.
      for (let from = 0; from === 0 || from < rows.length; from += step)
        yield pack({ table: table.name, marks, rows: rows.slice(from, from + step) } satisfies Slice);
    }
  })();
}

/** Fills tables that are empty. */
export async function readSnapshot(slices: AsyncIterable<Uint8Array>, into: WritableTables): Promise<Header> {
  const tables = new Map(eachTable(into).map((table) => [table.name, table]));
  let header: Header | undefined;
  for await (const bytes of slices) {
    if (header === undefined) {
      header = unpack(bytes) as Header;
      requireLevel(header.level, "The snapshot");
      continue;
    }
    const { table: name, marks, rows } = unpack(bytes) as Slice;
    const table = tables.get(name);
    if (!table) throw new DroverError("unreadable", `The snapshot has an unknown table, ${quote(name)}.`);
    table.load(rows, marks);
  }
  if (header === undefined) throw new DroverError("unreadable", "The snapshot is empty.");
  return header;
}
