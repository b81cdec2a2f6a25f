// Writes a small file where tasks can write too.
import { closeSync, fchmodSync, lstatSync, openSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { FolderCursor } from "./open-folder.js";

/** `steps` are plain names. The file appears whole or not at all, and whatever already has its name stays. */
export function createFileBelow(root: string, steps: readonly string[], content: Uint8Array): void {
  const cursor = new FolderCursor(root);
  try {
    const folder = cursor.reach(steps.slice(0, -1), ({ fd }) => fchmodSync(fd, 0o777));
    const [file, draft] = [folder.pathOf(steps.at(-1) ?? ""), folder.pathOf(".drover-draft")];
    if (lstatSync(file, { throwIfNoEntry: false })) return;
    rmSync(draft, { force: true });
    const fd = openSync(draft, "wx");
    try {
      writeFileSync(fd, content);
      // Jobs run their payloads as scripts, and as any user.
      fchmodSync(fd, 0o755);
    } finally {
      closeSync(fd);
    }
    renameSync(draft, file);
  } finally {
    cursor.close();
  }
}
