import { readFileSync } from "node:fs";
import { systemCode } from "@drover/base";

/** Read at each use, since whoever issued the token replaces it before it expires. */
export function readTokenFile(path: string): string {
  try {
    return readFileSync(path, "utf8").trim();
  } catch (cause) {
    throw new Error(`cannot read the token in ${path}: ${systemCode(cause)}`, { cause });
  }
}
