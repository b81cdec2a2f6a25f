import { readdirSync, readFileSync, type Stats, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Files } from "./files.js";

/** The real filesystem, as seen from a folder. */
export function filesIn(base: string): Files {
  const stat = (path: string): Stats | undefined => statSync(resolve(base, path), { throwIfNoEntry: false });

  /** Links to folders are not followed, since they can form a loop. */
  function* list(folder: string, depth: number): Iterable<string> {
    if (depth === 0 || !stat(folder)?.isDirectory()) return;
    for (const entry of readdirSync(resolve(base, folder), { withFileTypes: true })) {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) for (const inner of list(path, depth - 1)) yield `${entry.name}/${inner}`;
      else if (stat(path)?.isFile()) yield entry.name;
    }
  }

  return {
    get home() {
      return homedir();
    },
    absolute: (path) => resolve(path),
    stat(path) {
      const found = stat(path);
      return found && { isFile: found.isFile(), bytes: found.size };
    },
    read: (path) => readFileSync(resolve(base, path)),
    list,
  };
}
