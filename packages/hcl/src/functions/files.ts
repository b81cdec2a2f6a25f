// Functions of paths and files. They reach a disk only through the `Files` that they are given.
import { posix } from "node:path";
import { messageOf, quote, systemCode } from "@drover/base";
import { Fault } from "../fault.js";
import { MAX_SOURCE_BYTES } from "../limits.js";
import { asString } from "../values/coerce.js";
import { Sequence } from "../values/value.js";
import { fixed, type Functions } from "./define.js";
import { utf8 } from "./encoding.js";
import { asPattern } from "./regex.js";

/** A relative path starts from the folder of the file being evaluated. Failures are system errors. */
export interface Files {
  readonly home: string;
  /** Against the working folder, as Nomad's `abspath` has it. */
  absolute(path: string): string;
  stat(path: string): { readonly isFile: boolean; readonly bytes: number } | undefined;
  read(path: string): Buffer;
  /** The files under a folder and at most `depth` levels down, relative to it, with forward slashes. */
  list(folder: string, depth: number): Iterable<string>;
}

/** Without `files`, the functions that need a disk refuse. */
export function fileFunctions(files: Files | undefined): Functions {
  const onDisk = <T>(path: string, work: (disk: Files, expanded: string) => T): T => {
    if (!files) throw new Fault("Functions that use the filesystem are turned off here.");
    try {
      return work(
        files,
        path.replace(/^~(?=\/|$)/, () => files.home),
      );
    } catch (error) {
      if (systemCode(error) === undefined) throw error;
      throw new Fault(`Cannot read ${quote(path)}: ${messageOf(error)}`);
    }
  };
  return {
    abspath: fixed([asString], (path) => onDisk(path, (disk) => disk.absolute(path))),
    basename: fixed([asString], (path) => posix.basename(path) || (path === "" ? "." : "/")),
    dirname: fixed([asString], (path) => clean(path.slice(0, path.lastIndexOf("/") + 1))),
    file: fixed([asString], (path) => utf8(onDisk(path, read), quote(path))),
    filebase64: fixed([asString], (path) => onDisk(path, read).toString("base64")),
    fileexists: fixed([asString], (path) => onDisk(path, sizeOf) !== undefined),
    fileset: fixed([asString, asString], (folder, glob) =>
      onDisk(folder, (disk, expanded) => new Sequence("set", matching(disk, expanded, clean(glob)))),
    ),
    pathexpand: fixed([asString], (path) => onDisk(path, (_, expanded) => expanded)),
  };
}

function clean(path: string): string {
  return posix.normalize(path).replace(/(?<=.)\/$/, "");
}

function sizeOf(disk: Files, path: string): number | undefined {
  const found = disk.stat(path);
  if (found && !found.isFile) throw new Fault(`${quote(path)} is not a regular file.`);
  return found?.bytes;
}

function read(disk: Files, path: string): Buffer {
  const bytes = sizeOf(disk, path);
  if (bytes === undefined) throw new Fault(`There is no file ${quote(path)}.`);
  if (bytes > MAX_SOURCE_BYTES)
    throw new Fault(`${quote(path)} is larger than the limit of ${MAX_SOURCE_BYTES >> 20} MiB.`);
  return disk.read(path);
}

/** Walks only the part of the tree that the pattern can reach. */
function matching(disk: Files, folder: string, glob: string): string[] {
  const fixedPart = /^[^*?[{\\]*\//.exec(glob)?.[0] ?? "";
  const rest = glob.slice(fixedPart.length);
  const pattern = asPattern(globToPattern(rest));
  const found = disk.list(
    posix.join(folder, fixedPart),
    rest.includes("**") ? Infinity : rest.split("/").length,
  );
  return [...found].filter((path) => pattern.matches(path)).map((path) => fixedPart + path);
}

const WILDCARDS = new Map(Object.entries({ "**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]" }));

function globToPattern(glob: string): string {
  let braces = 0;
  return glob.replace(/\*\*\/?|\[[^[\]]+\]|\\?[^\w\P{ASCII}]/gu, (token) => {
    if (token.startsWith("[") && token.length > 1) return token.replace(/^\[!/, "[^");
    if (token === "{" || (token === "}" && braces > 0)) {
      braces += token === "{" ? 1 : -1;
      return token === "{" ? "(?:" : ")";
    }
    return token === "," && braces > 0 ? "|" : (WILDCARDS.get(token) ?? `\\${token.slice(-1)}`);
  });
}
