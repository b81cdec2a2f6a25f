// Finding programs: a task's command, and the tools that launch it.
import { execFile } from "node:child_process";
import { accessSync, constants, statSync } from "node:fs";
import { delimiter, isAbsolute, resolve } from "node:path";
import { promisify } from "node:util";
import { DroverError, quote } from "@drover/base";
import type { TaskPaths } from "../../files/layout.js";

const SYSTEM_PATH = "/usr/bin:/bin:/usr/sbin:/sbin";

/** What this machine has for the shim to use. */
export interface Tools {
  /** The system's folders come first: each miss in a long PATH is paid at every start. */
  readonly path: string;
  readonly setsid: string | undefined;
  readonly setpriv: string | undefined;
  /** Whether `env -S` expands variables, as it does with GNU and BSD but not BusyBox. */
  readonly envSplits: boolean;
}

export async function findTools(): Promise<Tools> {
  const path = [SYSTEM_PATH, ...foldersOf(process.env.PATH)].join(delimiter);
  const env = { PATH: path, PROBE: "A=b c" };
  return {
    path,
    setsid: findTool("setsid", path),
    setpriv: findTool("setpriv", path),
    envSplits: (await outputOf("env", ["-S", '-i -- "${PROBE}"'], env)) === "A=b c\n",
  };
}

/** Undefined if the program is missing or fails. */
export function outputOf(
  program: string,
  args: string[],
  env: NodeJS.ProcessEnv,
): Promise<string | undefined> {
  return promisify(execFile)(program, args, { env }).then(
    ({ stdout }) => stdout,
    () => undefined,
  );
}

/** Looks in the task's `local/`, then its folder, then on `searchPath`. */
export function findCommand(command: string, paths: TaskPaths, searchPath: string): string {
  const folders = [paths.local, paths.task, ...(command.includes("/") ? [] : foldersOf(searchPath))];
  const candidates = folders.map((folder) => resolve(folder, command));
  const found = candidates.find(isExecutable);
  if (found !== undefined) return found;
  const file = candidates.find(isFile);
  if (file !== undefined)
    throw new DroverError("invalid", `command ${quote(command)} is not executable: ${file}`);
  const where = isAbsolute(command) ? "" : " in the task's folder or on PATH";
  const hint = /\s/.test(command) ? "; arguments go in args" : "";
  throw new DroverError("invalid", `command ${quote(command)} could not be found${where}${hint}`);
}

function findTool(name: string, path: string): string | undefined {
  return foldersOf(path)
    .map((folder) => resolve(folder, name))
    .find(isExecutable);
}

function foldersOf(path = ""): string[] {
  return path.split(delimiter).filter(isAbsolute);
}

function isFile(path: string): boolean {
  try {
    return statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;
  } catch {
    return false;
  }
}

function isExecutable(path: string): boolean {
  if (!isFile(path)) return false;
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
