// Archives of any entries at all, including those that no tool would write.
import { crc32, deflateRawSync } from "node:zlib";
import { Header, type HeaderData } from "tar/header";

/** Text stands for a file with that content. */
export function tarWith(entries: Record<string, string | HeaderData>): Buffer {
  const blocks = Object.entries(entries).flatMap(([path, entry]) => {
    const [content, data] = typeof entry === "string" ? [Buffer.from(entry), {}] : [Buffer.alloc(0), entry];
    const header = Buffer.alloc(512);
    new Header({ path, type: "File", mode: 0o644, size: content.length, ...data }).encode(header);
    return [header, content, Buffer.alloc(-content.length & 511)];
  });
  return Buffer.concat([...blocks, Buffer.alloc(1024)]);
}

export interface ZipEntry {
  readonly content: string;
  /** With the bits that give its type. */
  readonly mode?: number;
  readonly crc?: number;
  readonly flags?: number;
}

/** As on macOS, its names are in UTF-8 and do not say so. */
export function zipWith(entries: Record<string, ZipEntry>): Buffer {
  const [bodies, index]: [Buffer[], Buffer[]] = [[], []];
  for (const [path, { content, mode = 0, flags = 0, crc = crc32(content) }] of Object.entries(entries)) {
    const [name, data] = [Buffer.from(path), deflateRawSync(content)];
    const sizes = longs(crc, data.length, Buffer.byteLength(content));
    const facts = Buffer.concat([shorts(20, flags, 8, 0, 0x21), sizes, shorts(name.length, 0)]);
    const place = longs(mode * 0x10000, Buffer.concat(bodies).length);
    index.push(Buffer.concat([longs(0x02014b50), shorts(0x314), facts, shorts(0, 0, 0), place, name]));
    bodies.push(longs(0x04034b50), facts, name, data);
  }
  const [body, directory] = [Buffer.concat(bodies), Buffer.concat(index)];
  const counts = shorts(0, 0, index.length, index.length);
  const end = [longs(0x06054b50), counts, longs(directory.length, body.length), shorts(0)];
  return Buffer.concat([body, directory, ...end]);
}

const shorts = (...values: number[]): Buffer => Buffer.from(Uint16Array.from(values).buffer);
const longs = (...values: number[]): Buffer => Buffer.from(Uint32Array.from(values).buffer);
