// Finds a task's command, as Nomad does.
import { closeSync, constants, fchmodSync, fstatSync, openSync, readlinkSync, realpathSync } from "node:fs";
import { dirname, isAbsolute, resolve } from "node:path";
import { DroverError, quote } from "@drover/base";
import type { TaskPaths } from "../../files/layout.js";
import { isWithin } from "../../host/system-files.js";
import { foldersOf, isExecutable, isFile } from "./programs.js";

const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK, O_NOCTTY } = constants;

/** Its folders are as the task sees them. */
export interface Search {
  /** Where any relative command is looked for. */
  readonly folders: readonly string[];
  /** Where a bare name is looked for after that. */
  readonly path: string;
  /** Where on the host a path of the task's leads. */
  readonly locate: (path: string) => string | undefined;
}

/** Downloads and templates are not executable as they arrive, so a file of the allocation's is made so. */
export function findCommand(command: string, search: Search, paths: TaskPaths): string {
  const folders = [...search.folders, ...(command.includes("/") ? [] : foldersOf(search.path))];
  let unusable: string | undefined;
  for (const candidate of new Set(folders.map((folder) => resolve(folder, command)))) {
    const file = search.locate(candidate);
    if (file === undefined || !isFile(file)) continue;
    if (isExecutable(file) || makeExecutable(file, dirname(paths.task))) return candidate;
    unusable ??= candidate;
  }
  if (unusable !== undefined)
    throw new DroverError("invalid", `command ${quote(command)} is not executable: ${unusable}`);
  const where = isAbsolute(command) ? "" : " in the task's folder or on PATH";
  const hint = /\s/.test(command) ? "; arguments go in args" : "";
  throw new DroverError("invalid", `command ${quote(command)} could not be found${where}${hint}`);
}

/** Tasks can plant links, so the file is judged once it is open. */
function makeExecutable(file: string, allocationFolder: string): boolean {
  let fd: number | undefined;
  try {
    const [root, real] = [realpathSync(allocationFolder), realpathSync(file)];
    if (!isWithin(root, real)) return false;
    fd = openSync(real, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    if (process.platform === "linux" && readlinkSync(`/proc/self/fd/${fd}`) !== real) return false;
    const { mode, nlink } = fstatSync(fd);
    if (nlink !== 1) return false;
    fchmodSync(fd, (mode & 0o777) | ((mode & 0o444) >> 2));
    return isExecutable(real);
  } catch {
    return false;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}
