// Keeps users' paths inside an allocation's folder. The agent may be root and tasks can plant links,
// so a path is judged by where it really leads, and again once it is open.
import { constants, existsSync } from "node:fs";
import { type FileHandle, open, readlink, realpath } from "node:fs/promises";
import { join, relative, sep } from "node:path";
import { DroverError, quote, systemCode } from "@drover/base";
import { SECRETS_FOLDER, SHARED_FOLDER } from "./layout.js";

const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK, O_NOCTTY } = constants;

export interface Confined {
  readonly root: string;
  /** As the user wrote it. */
  readonly asked: string;
  readonly real: string;
  /** The task whose secrets may be read. */
  readonly reader?: string | undefined;
}

/** Runs `use` on the real place of `asked`, and words the system's errors without the host's paths. */
export async function confine<T>(
  root: string,
  asked: string,
  use: (path: Confined) => Promise<T>,
  reader?: string,
): Promise<T> {
  if (asked.includes("\0")) throw new DroverError("invalid", `${quote(asked)} is not a path.`);
  try {
    const written = join(root, asked);
    check({ root, asked, real: written, reader });
    const [realRoot, real] = await Promise.all([realpath(root), realpath(written)]);
    return await use(check({ root: realRoot, asked, real, reader }));
  } catch (error) {
    throw reworded(error, asked);
  }
}

/** Opens without blocking on a FIFO. `pinned` names the open file itself, where the system can. */
export async function withOpen<T>(
  path: Confined,
  use: (file: FileHandle, pinned: string) => Promise<T>,
): Promise<T> {
  const file = await open(path.real, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
  try {
    if (!existsSync("/proc/self/fd")) return await use(file, path.real);
    const pinned = `/proc/self/fd/${file.fd}`;
    check({ ...path, real: await readlink(pinned) });
    return await use(file, pinned);
  } finally {
    await file.close();
  }
}

export function refuseSecrets({ root, asked, real, reader }: Confined): void {
  const [owner = "", folder = ""] = relative(root, real).split(sep);
  if (owner !== reader && owner.toLowerCase() !== SHARED_FOLDER && folder.toLowerCase() === SECRETS_FOLDER) {
    throw new DroverError("forbidden", `Reading secret file prohibited: ${quote(asked)}`);
  }
}

function check(path: Confined): Confined {
  const steps = relative(path.root, path.real).split(sep);
  if (steps[0] === "..") {
    throw new DroverError("forbidden", `Path escapes the alloc directory: ${quote(path.asked)}`);
  }
  // The secrets folder itself shows in its task's listing, so it can be described.
  if (steps.length > 2) refuseSecrets(path);
  return path;
}

/** In words that do without the host's paths. */
export function reworded(error: unknown, asked: string): unknown {
  switch (systemCode(error)) {
    case "ENOENT":
    case "ENOTDIR":
    case "ENAMETOOLONG":
      return new DroverError("not-found", `${quote(asked)}: no such file or directory`);
    case "ELOOP":
      return new DroverError("invalid", `${quote(asked)}: too many levels of symbolic links`);
    case "EACCES":
      return new DroverError("forbidden", `${quote(asked)}: permission denied`);
    default:
      return error;
  }
}
