// A stored value is a CRC-32 and then msgpack, because LevelDB can return a damaged value without a word.
import { crc32 } from "node:zlib";
import { DroverError, pack, unpack } from "@drover/base";

const CHECKSUM_BYTES = 4;

export function seal(value: unknown): Uint8Array {
  const body = pack(value);
  const bytes = Buffer.allocUnsafe(CHECKSUM_BYTES + body.length);
  bytes.writeUInt32BE(crc32(body));
  bytes.set(body, CHECKSUM_BYTES);
  return bytes;
}

export function unseal(key: string, bytes: Uint8Array): unknown {
  const body = bytes.subarray(CHECKSUM_BYTES);
  if (body.length > 0 && new DataView(bytes.buffer, bytes.byteOffset).getUint32(0) === crc32(body))
    return unpack(body);
  throw damaged(`${key} fails its checksum`);
}

export function damaged(how: string): DroverError {
  return new DroverError("unreadable", `The client's store is damaged: ${how}.`, {
    hint: "Stop this machine's tasks and remove the client folder in data_dir. It then joins as a new node.",
  });
}
