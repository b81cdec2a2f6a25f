// Picks up a task's logs where its last run left them. Tasks can write to the folder, and one that runs as root can
// replace it, at any moment.
import {
  closeSync,
  constants,
  existsSync,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  type Stats,
  unlinkSync,
} from "node:fs";
import { join } from "node:path";
import { DroverError, systemCode } from "@drover/base";
import { logFileName, logIndexes, type LogStream } from "../files/layout.js";
import type { LogLimits, RunWatcher } from "./driver.js";

const { O_RDONLY, O_WRONLY, O_APPEND, O_CREAT, O_DIRECTORY, O_EXCL, O_NOFOLLOW, O_NONBLOCK } = constants;

export interface OpenLog extends Disposable {
  readonly fd: number;
  readonly index: number;
  readonly usedBytes: number;
}

/** Its `path` leads to the folder that was opened, whatever takes its place, where the system can name that. */
export function openLogFolder({ paths }: RunWatcher): Disposable & { readonly path: string } {
  try {
    const fd = openSync(paths.logs, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    const pinned = `/proc/self/fd/${fd}`;
    return { path: existsSync(pinned) ? pinned : paths.logs, [Symbol.dispose]: () => closeSync(fd) };
  } catch (error) {
    if (!["ENOTDIR", "ELOOP"].includes(systemCode(error) ?? "")) throw error;
    throw new DroverError("conflict", `${paths.logs} should be a folder, but is not.`);
  }
}

/**
 * Opens the newest file for appending. Starts the next if a task has put something else in its place, or if it is
 * full and the caller `needsRoom`.
 */
export function openLog(
  watcher: RunWatcher,
  stream: LogStream,
  { maxFiles, maxFileBytes }: LogLimits,
  { needsRoom = false } = {},
): OpenLog {
  using folder = openLogFolder(watcher);
  const pathOf = (index: number): string => join(folder.path, logFileName(watcher.taskName, stream, index));
  const indexes = logIndexes(readdirSync(folder.path), watcher.taskName, stream);
  const newest = indexes.at(-1) ?? -1;
  const stats = newest >= 0 ? lstatSync(pathOf(newest)) : undefined;
  const resumes = stats !== undefined && isOurs(stats) && !(needsRoom && stats.size >= maxFileBytes);
  const index = resumes ? newest : newest + 1;
  for (const old of indexes) if (old <= index - maxFiles) discard(pathOf(old));
  const flags = O_WRONLY | O_APPEND | O_NOFOLLOW | O_NONBLOCK | (resumes ? 0 : O_CREAT | O_EXCL);
  const fd = openSync(pathOf(index), flags, 0o644);
  const opened = fstatSync(fd);
  if (resumes && opened.ino !== stats.ino) {
    closeSync(fd);
    throw new DroverError("conflict", `The log of task ${watcher.taskName} was replaced as it was opened.`);
  }
  return { fd, index, usedBytes: opened.size, [Symbol.dispose]: () => closeSync(fd) };
}

function isOurs(stats: Stats): boolean {
  return stats.isFile() && stats.nlink === 1 && stats.uid === process.getuid?.();
}

function discard(path: string): void {
  try {
    unlinkSync(path);
  } catch {
    // A folder under a log's name is a task's. A walk through it could be led anywhere, so it stays.
  }
}
