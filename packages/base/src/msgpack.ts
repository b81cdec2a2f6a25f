// How records are written to disk and to the wire. Each value is self-contained: no structure is
// shared between two of them.
import { Packr } from "msgpackr";
import { isDictionary } from "./dictionary.js";

const packr = new Packr({ useRecords: true, useToJSON: false, copyBuffers: true, moreTypes: false });

// msgpackr renames the key `__proto__`, which users may put in `env` or `meta`. So such a key gets one
// more tilde on the way in. Searching the bytes first spares every other value the walk.
const AWKWARD = Buffer.from("__proto__");
const escapeKey = (key: string): string => (/^~*__proto__$/.test(key) ? `~${key}` : key);
const unescapeKey = (key: string): string => (/^~+__proto__$/.test(key) ? key.slice(1) : key);

/** The result is a view of a larger buffer: copy it before handing it to another thread. */
export function pack(value: unknown): Uint8Array {
  const bytes = packr.pack(value);
  return bytes.includes(AWKWARD) ? packr.pack(renameKeys(value, escapeKey)) : bytes;
}

export function unpack(bytes: Uint8Array): unknown {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
  const value: unknown = packr.unpack(buffer);
  return buffer.includes(AWKWARD) ? renameKeys(value, unescapeKey) : value;
}

function renameKeys(value: unknown, rename: (key: string) => string): unknown {
  if (Array.isArray(value)) return value.map((item) => renameKeys(item, rename));
  if (!isDictionary(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [rename(key), renameKeys(item, rename)]),
  );
}
