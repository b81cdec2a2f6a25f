import { isUtf8 } from "node:buffer";
import { constants } from "node:fs";
import { text } from "node:stream/consumers";
import { crc32 } from "node:zlib";
import { quote } from "@drover/base";
import yauzl, { type Entry, type ZipFile } from "yauzl";
import { byteLimit, type Chunks, stepsOf, type Tree } from "../files/tree.js";
import { DOWNLOADED_FILE_MODE } from "./download.js";

const { S_IFMT, S_IFDIR, S_IFLNK, S_IFREG } = constants;
const UTF8_FLAG = 0x800;
const LONGEST_LINK_BYTES = 4096;

/** Leaves out devices, FIFOs and sockets. */
export async function* fromZip(path: string): Tree {
  const zip = await yauzl.openPromise(path, { autoClose: false, decodeStrings: false });
  try {
    for await (const entry of zip.eachEntry()) {
      const name = nameOf(entry);
      // Archives from Windows have none.
      const unixMode = entry.externalFileAttributes >>> 16;
      const type = name.endsWith("/") ? S_IFDIR : unixMode & S_IFMT || S_IFREG;
      const mode = unixMode & 0o777 || DOWNLOADED_FILE_MODE;
      const facts = { steps: stepsOf(name), mode, modified: entry.getLastModDate() };
      const content = contentOf(zip, entry);
      if (type === S_IFDIR) yield { kind: "folder", ...facts };
      if (type === S_IFREG) yield { kind: "file", content, ...facts };
      if (type === S_IFLNK) {
        const short = byteLimit(LONGEST_LINK_BYTES, `The link ${quote(name)} is too long.`);
        yield { kind: "link", target: await text(short(content)), ...facts };
      }
    }
  } finally {
    zip.close();
  }
}

/** Many tools write UTF-8 without saying so, which the library would read in DOS's code page. */
function nameOf({ generalPurposeBitFlag: flags, fileNameRaw: bytes, extraFields }: Entry): string {
  return yauzl.getFileNameLowLevel(isUtf8(bytes) ? flags | UTF8_FLAG : flags, bytes, extraFields, false);
}

/** The library checks sizes, but not sums. */
async function* contentOf(zip: ZipFile, entry: Entry): Chunks {
  if (entry.isEncrypted()) throw new Error(`${quote(nameOf(entry))} is encrypted in the zip archive.`);
  let sum = 0;
  for await (const chunk of (await zip.openReadStreamPromise(entry)) as Chunks) {
    sum = crc32(chunk, sum);
    yield chunk;
  }
  if (sum !== entry.crc32) throw new Error(`${quote(nameOf(entry))} is damaged in the zip archive.`);
}
