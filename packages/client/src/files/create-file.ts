// Writes a small file where tasks can write too. `steps` are plain names, and the file appears whole or not at all.
import {
  closeSync,
  constants,
  fchmodSync,
  fchownSync,
  lstatSync,
  openSync,
  readSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import type { Access } from "./folder.js";
import { FolderCursor } from "./open-folder.js";

const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = constants;

interface Manner extends Access {
  /** Of the folders that are made on the way. */
  readonly folderMode: number;
  readonly replaces: boolean;
}

/** Whatever already has its name stays. */
export function createFileBelow(root: string, steps: readonly string[], content: Uint8Array): void {
  // Jobs run their payloads as scripts, and as any user.
  write(root, steps, content, { mode: 0o755, folderMode: 0o777, replaces: false });
}

/** A link of its name is replaced, not followed. A file that is just so already is left alone. */
export function replaceFileBelow(
  root: string,
  steps: readonly string[],
  content: Uint8Array,
  { mode, owner }: Access,
): void {
  // Never set-user-ID: the agent may be root, and the content is a job's.
  // Programs such as sshd refuse a file in a folder that anyone can write to.
  write(root, steps, content, { mode: mode & 0o777, owner, folderMode: 0o755, replaces: true });
}

function write(
  root: string,
  steps: readonly string[],
  content: Uint8Array,
  { mode, owner, folderMode, replaces }: Manner,
): void {
  const cursor = new FolderCursor(root);
  try {
    const folder = cursor.reach(steps.slice(0, -1), ({ fd }) => fchmodSync(fd, folderMode));
    const [file, draft] = [folder.pathOf(steps.at(-1) ?? ""), folder.pathOf(".drover-draft")];
    if (replaces ? isJustSo(file, content, { mode, owner }) : lstatSync(file, { throwIfNoEntry: false }))
      return;
    rmSync(draft, { force: true });
    const fd = openSync(draft, "wx", 0o600);
    try {
      writeFileSync(fd, content);
      fchmodSync(fd, mode);
      if (owner) fchownSync(fd, owner.uid, owner.gid);
    } finally {
      closeSync(fd);
    }
    renameSync(draft, file);
  } finally {
    cursor.close();
  }
}

function isJustSo(path: string, content: Uint8Array, { mode, owner }: Access): boolean {
  const found = lstatSync(path, { throwIfNoEntry: false });
  if (!found?.isFile() || found.size !== content.length || (found.mode & 0o7777) !== mode) return false;
  const idOr = (id = -1, own: number | undefined): number | undefined => (id < 0 ? own : id);
  if (
    found.uid !== idOr(owner?.uid, process.getuid?.()) ||
    found.gid !== idOr(owner?.gid, process.getgid?.())
  )
    return false;
  try {
    const fd = openSync(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    try {
      const held = Buffer.alloc(content.length);
      return readSync(fd, held) === content.length && held.equals(content);
    } finally {
      closeSync(fd);
    }
  } catch {
    return false;
  }
}
