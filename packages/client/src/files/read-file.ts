import type { Stats } from "node:fs";
import type { FileHandle } from "node:fs/promises";
import { DroverError, quote } from "@drover/base";
import type { FileContent } from "./folder.js";

/** `path` is for messages. */
export async function readPart(
  file: FileHandle,
  path: string,
  offset: number,
  maxBytes: number,
): Promise<FileContent> {
  const { size, ino, ctimeMs } = requireRegular(path, await file.stat());
  const buffer = Buffer.allocUnsafe(Math.max(0, Math.min(maxBytes, size - offset)));
  const { bytesRead } =
    buffer.length === 0 ? { bytesRead: 0 } : await file.read(buffer, 0, buffer.length, offset);
  return { data: buffer.subarray(0, bytesRead), size, stamp: `${ino} ${ctimeMs} ${size}` };
}

export function requireRegular(path: string, stats: Stats): Stats {
  if (stats.isFile()) return stats;
  const what = stats.isDirectory() ? "a directory" : "not a regular file";
  throw new DroverError("invalid", `file ${quote(path)} is ${what}`);
}
