// A file that is being downloaded, as the tree that it stands for.
import { createReadStream } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join, posix } from "node:path";
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { messageOf } from "@drover/base";
import type { ArtifactCompression, FileSource } from "@drover/model";
import { fromTar } from "../files/tar-format.js";
import { type Chunks, limited, stepsOf, type Tree } from "../files/tree.js";
import { type Download, DOWNLOADED_FILE_MODE } from "./download.js";
import { outputOfTool } from "./tool.js";
import { fromZip } from "./zip.js";

const DECOMPRESSORS = {
  bz2: ["bzip2", "-dc"],
  // The same bound as zstd's own. A header could otherwise ask for gigabytes.
  xz: ["xz", "-dc", "--memlimit-decompress=128MiB"],
  zst: ["zstd", "-dcq"],
} as const;
/** For a URL that has no path. */
const NAMELESS = "index.html";

/** A plain file goes straight to its place, so one that is meant for `secrets/` is never on a disk. */
export async function* treeOfFile(chunks: Chunks, source: FileSource, download: Download): Tree {
  const { name, saveAs, archive } = source;
  if (!archive) {
    yield* oneFile(saveAs || name, chunks);
    return;
  }
  // All of it first: nothing is unpacked before its checksum is known, and a zip's index is at its end.
  const path = join(download.staging, "archive");
  await writeFile(path, chunks, { signal: download.signal });
  const { container, compression } = archive;
  const content = decompressed(path, compression, download);
  const tree =
    container === "zip"
      ? fromZip(path)
      : container === "tar"
        ? fromTar(content)
        : oneFile(saveAs || posix.basename(name, `.${compression}`), content);
  yield* limited(tree, download.limits);
}

async function* oneFile(name: string, content: Chunks): Tree {
  yield { kind: "file", steps: stepsOf(name || NAMELESS), mode: DOWNLOADED_FILE_MODE, content };
}

async function* decompressed(
  path: string,
  compression: ArtifactCompression | undefined,
  download: Download,
): Chunks {
  const { env, signal } = download;
  if (compression === undefined) yield* createReadStream(path, { signal });
  else if (compression === "gz") yield* gunzipped(path, signal);
  else yield* outputOfTool([...DECOMPRESSORS[compression], "--", path], { PATH: env.PATH }, signal);
}

async function* gunzipped(path: string, signal: AbortSignal): Chunks {
  try {
    // A failure of either reaches the reader of the last.
    yield* pipeline(createReadStream(path, { signal }), createGunzip({ chunkSize: 64 << 10 }), () => {});
  } catch (cause) {
    throw new Error(`It is not sound gzip: ${messageOf(cause)}.`, { cause });
  }
}
