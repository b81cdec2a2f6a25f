// A snapshot is a header, then slices that each hold some rows of one table. While a backup is being
// staged, its header and slices follow. A backup is a snapshot less what concerns only the running cluster.
import { DroverError, pack, quote, unpack } from "@drover/base";
import { requireLevel } from "./entry.js";
import type { Header } from "./header.js";
import { sharer } from "./sharing.js";
import type { Marks, Row, Table } from "./tables/table.js";
import { eachTable, type WritableTables } from "./tables/tables.js";

const ROWS_PER_SLICE = 500;
const BULKY_ROWS_PER_SLICE = 8;
/** Only a slice of one row is larger, so that any slice fits in a log entry. */
const SLICE_BYTES = 512 << 10;

export interface Contents {
  readonly header: Header;
  readonly tables: WritableTables;
}

export interface Slice {
  readonly table: string;
  readonly marks: Marks;
  readonly rows: readonly Row[];
}

export interface PackedSlice {
  /** Undefined for the header. */
  readonly table: string | undefined;
  readonly rowCount: number;
  readonly bytes: Uint8Array;
}

/**
 * Rows never change, so holding on to them captures the state; packing waits until a slice is drawn. The
 * result can be gone through any number of times.
 */
export function capture(header: Header, tables: readonly Table<Row, string>[]): Iterable<PackedSlice> {
  const captured = tables
    .filter(({ shape: { since = 1 } }) => since <= header.level)
    .map((table) => ({ table, ...table.capture() }));
  return {
    *[Symbol.iterator]() {
      yield { table: undefined, rowCount: 0, bytes: pack(header) };
      for (const { table, rows, marks } of captured) {
        const step = table.shape.bulky ? BULKY_ROWS_PER_SLICE : ROWS_PER_SLICE;
        // An empty table still has its marks to keep.
        for (let from = 0; from === 0 || from < rows.length; from += step)
          yield* packSlice({ table: table.name, marks, rows: rows.slice(from, from + step) });
      }
    },
  };
}

function* packSlice(slice: Slice): Iterable<PackedSlice> {
  const { table, rows } = slice;
  const bytes = pack(slice);
  if (bytes.length <= SLICE_BYTES || rows.length <= 1) {
    yield { table, rowCount: rows.length, bytes };
    return;
  }
  const step = Math.ceil(rows.length / (Math.ceil(bytes.length / SLICE_BYTES) + 1));
  for (let from = 0; from < rows.length; from += step)
    yield* packSlice({ ...slice, rows: rows.slice(from, from + step) });
}

export function writeSnapshot(parts: readonly Contents[]): Iterable<Uint8Array> {
  const captured = parts.map(({ header, tables }) => capture(header, eachTable(tables)));
  return (function* (): Iterable<Uint8Array> {
    for (const part of captured) for (const { bytes } of part) yield bytes;
  })();
}

export async function readSnapshot(
  slices: AsyncIterable<Uint8Array>,
  emptyTables: () => WritableTables,
  supportedLevel: number,
): Promise<[state: Contents, staged?: Contents]> {
  const parts: Contents[] = [];
  for await (const bytes of slices) {
    const record = unpack(bytes) as Header | Slice;
    const part = parts.at(-1);
    if (part && "table" in record) loadSlice(record, part.tables);
    else parts.push({ header: readable(record as Header, supportedLevel), tables: emptyTables() });
  }
  const [state, staged] = parts;
  if (!state) throw new DroverError("unreadable", "The snapshot is empty.");
  return [state, staged];
}

function readable(header: Header, supportedLevel: number): Header {
  requireLevel(header.level, supportedLevel, "The snapshot");
  return header;
}

export function loadSlice({ table: name, marks, rows }: Slice, into: WritableTables): void {
  const table = eachTable(into).find((one) => one.name === name);
  if (!table) throw new DroverError("unreadable", `The snapshot has an unknown table, ${quote(name)}.`);
  table.load(table.shape.alike ? rows.map(sharer()) : rows, marks);
}
