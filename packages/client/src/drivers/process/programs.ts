// The programs that launch a task.
import { accessSync, constants, statSync } from "node:fs";
import { delimiter, isAbsolute, resolve } from "node:path";
import { DroverError } from "@drover/base";
import { runTool, TOOL_PATH } from "../../host/tools.js";

const PACKAGES = {
  bwrap: "bubblewrap",
  env: "coreutils",
  mount: "util-linux",
  nsenter: "util-linux",
  script: "util-linux",
  setpriv: "util-linux",
  setsid: "util-linux",
  unshare: "util-linux",
};
export type ToolName = keyof typeof PACKAGES;

export interface Tools {
  /** It has no relative folder, since the shim works in one that tasks can write to. */
  readonly path: string;
  /** Whether `env -S` expands variables, as it does with GNU and BSD but not BusyBox. */
  readonly envSplits: boolean;
}

export async function findTools(): Promise<Tools> {
  const path = foldersOf(TOOL_PATH).join(delimiter);
  const env = { PATH: path, PROBE: "A=b c" };
  return { path, envSplits: (await outputOf("env", ["-S", '-i -- "${PROBE}"'], env)) === "A=b c\n" };
}

export function findTool({ path }: Tools, name: ToolName): string | undefined {
  return foldersOf(path)
    .map((folder) => resolve(folder, name))
    .find(isExecutable);
}

export function requireTool(tools: Tools, name: ToolName): string {
  const found = findTool(tools, name);
  if (found !== undefined) return found;
  throw new DroverError("invalid", `${name}, from ${PACKAGES[name]}, is not installed`);
}

/** Undefined if the program is missing or fails. */
export function outputOf(
  program: string,
  args: string[],
  env: NodeJS.ProcessEnv,
): Promise<string | undefined> {
  return runTool(program, args, { env }).catch(() => undefined);
}

export function foldersOf(path = ""): string[] {
  return path.split(delimiter).filter(isAbsolute);
}

export function isFile(path: string): boolean {
  try {
    return statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;
  } catch {
    return false;
  }
}

export function isExecutable(path: string): boolean {
  if (!isFile(path)) return false;
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
