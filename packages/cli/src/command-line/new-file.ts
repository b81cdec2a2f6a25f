import { writeFileSync } from "node:fs";
import { DroverError, messageOf, quote, systemCode } from "@drover/base";

/** It never overwrites. */
export function writeNewFile(path: string, text: string): void {
  try {
    writeFileSync(path, text, { flag: "wx" });
  } catch (cause) {
    const reason = systemCode(cause) === "EEXIST" ? "it already exists" : messageOf(cause);
    throw new DroverError("invalid", `Cannot write ${quote(path)}: ${reason}.`, { cause });
  }
}
