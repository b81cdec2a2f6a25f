// Reads folders that tasks can write to. Links are kept as links; sockets, FIFOs and devices are left out.
import { isUtf8 } from "node:buffer";
import { type BigIntStats, constants, lstatSync, readlinkSync } from "node:fs";
import { type FileHandle, open, readdir } from "node:fs/promises";
import { DroverError, quote } from "@drover/base";
import { FolderCursor, type OpenFolder } from "./open-folder.js";
import { type Chunks, type EntryFacts, type SizedEntry, stepsOf, withinDepth } from "./tree.js";

const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK, O_NOCTTY } = constants;
const CHUNK_BYTES = 256 << 10;

type Entries = AsyncIterable<SizedEntry>;
/** The first name of each file that has several, by its device and inode. */
type Originals = Map<string, readonly string[]>;

/** Entries are named from `root`. One of `relativeFolders` that is missing, or is not a folder, gives none. */
export async function* readTree(root: string, relativeFolders: readonly string[]): Entries {
  const originals: Originals = new Map();
  const cursor = new FolderCursor(root);
  try {
    for (const steps of relativeFolders.map(stepsOf)) {
      const folder = cursor.find(steps);
      if (folder) yield* readFolder(folder, steps, originals);
    }
  } finally {
    cursor.close();
  }
}

async function* readFolder(folder: OpenFolder, steps: readonly string[], originals: Originals): Entries {
  yield { kind: "folder", ...factsOf(steps, lstatSync(`${folder.path}/.`, { bigint: true })) };
  const names = await readdir(folder.path, { encoding: "buffer" });
  for (const name of names.map((bytes) => textOf(bytes, steps)).sort()) {
    const [path, inner] = [folder.pathOf(name), withinDepth([...steps, name])];
    const stats = lstatSync(path, { bigint: true, throwIfNoEntry: false });
    if (stats?.isFile()) yield* readFile(path, inner, originals);
    else if (stats?.isSymbolicLink())
      yield { kind: "link", target: textOf(readlinkSync(path, "buffer"), steps), ...factsOf(inner, stats) };
    else if (stats?.isDirectory()) {
      const child = folder.enter(name);
      try {
        if (child) yield* readFolder(child, inner, originals);
      } finally {
        child?.close();
      }
    }
  }
}

async function* readFile(path: string, steps: readonly string[], originals: Originals): Entries {
  const file = await open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
  try {
    const stats = await file.stat({ bigint: true });
    if (!stats.isFile()) return;
    const [facts, size, inode] = [factsOf(steps, stats), Number(stats.size), `${stats.dev}:${stats.ino}`];
    const original = originals.get(inode);
    if (!original && stats.nlink > 1) originals.set(inode, steps);
    if (original) yield { kind: "hard link", original, ...facts };
    else yield { kind: "file", content: contentOf(file, size, steps), ...facts, size };
  } finally {
    await file.close();
  }
}

async function* contentOf(file: FileHandle, size: number, steps: readonly string[]): Chunks {
  for (let left = size; left > 0;) {
    const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(Math.min(left, CHUNK_BYTES)));
    if (bytesRead === 0)
      throw new DroverError("conflict", `${quote(steps.join("/"))} shrank as it was read.`);
    left -= bytesRead;
    yield buffer.subarray(0, bytesRead);
  }
}

function factsOf(steps: readonly string[], stats: BigIntStats): EntryFacts & { size: number } {
  const owner = { uid: Number(stats.uid), gid: Number(stats.gid) };
  return { steps, mode: Number(stats.mode) & 0o7777, modified: stats.mtime, owner, size: 0 };
}

/** Read as text, such a name would lead to no file, which would be lost in silence. */
function textOf(name: Buffer, folder: readonly string[]): string {
  if (isUtf8(name)) return name.toString();
  throw new DroverError("invalid", `${quote(name.toString())} in ${quote(folder.join("/"))} is not UTF-8.`);
}
