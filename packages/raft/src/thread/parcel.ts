// Commands cross between threads many to a buffer, which costs a seventh of cloning them one by one.

const HEAD_BYTES = 20;

/** A committed command that no caller on this server waits for. */
export const UNCLAIMED = 0;
/** One of Raft's own entries. Only its index matters. */
export const NO_COMMAND = -1;

export interface Item {
  /** A proposal's term, or a committed entry's index. */
  readonly at: number;
  /** Ties a committed entry to its proposal. */
  readonly ticket: number;
  readonly data: Uint8Array;
}

export function packParcel(items: readonly Item[]): ArrayBuffer {
  const size = items.reduce((total, { data }) => total + HEAD_BYTES + data.length, 0);
  const bytes = Buffer.allocUnsafeSlow(size);
  let offset = 0;
  for (const { at, ticket, data } of items) {
    bytes.writeDoubleLE(at, offset);
    bytes.writeDoubleLE(ticket, offset + 8);
    bytes.writeUInt32LE(data.length, offset + 16);
    bytes.set(data, offset + HEAD_BYTES);
    offset += HEAD_BYTES + data.length;
  }
  return bytes.buffer;
}

export function unpackParcel(parcel: ArrayBuffer): Item[] {
  const bytes = Buffer.from(parcel);
  const items: Item[] = [];
  for (let offset = 0; offset < bytes.length;) {
    const end = offset + HEAD_BYTES + bytes.readUInt32LE(offset + 16);
    const data = bytes.subarray(offset + HEAD_BYTES, end);
    items.push({ at: bytes.readDoubleLE(offset), ticket: bytes.readDoubleLE(offset + 8), data });
    offset = end;
  }
  return items;
}
