import { posix } from "node:path";
import { fixed, type Functions, string } from "../execution/define.js";
import type { Bytes } from "../values/bytes.js";
import { shortText } from "./conversions.js";

const base = fixed([shortText], (path) => posix.basename(path) || (path === "" ? "." : "/"));
const clean = fixed([shortText], cleaned);
const dir = fixed([shortText], (path) => cleaned(path.slice(0, path.lastIndexOf("/") + 1)));
const ext = fixed([shortText], (path) => /\.[^./]*$/.exec(path)?.[0] ?? "");
const isAbs = fixed([string], (path) => path.startsWith("/"));

export const pathFunctions: Functions = {
  base,
  clean,
  dir,
  ext,
  isAbs,
  osBase: base,
  osClean: clean,
  osDir: dir,
  osExt: ext,
  osIsAbs: isAbs,
};

function cleaned(path: Bytes): Bytes {
  return posix.normalize(path).replace(/(?<=.)\/$/s, "");
}
