import { realpathSync } from "node:fs";
import { chmod, readdir, rm } from "node:fs/promises";
import { basename, dirname, join, relative } from "node:path";
import { DroverError, systemCode } from "@drover/base";
import { isWithin, mounts } from "../host/system-files.js";

/** Removes nothing if anything is mounted in it: those files are a volume's, or the host's. */
export async function removeTree(root: string): Promise<void> {
  const [mounted] = mountsWithin(root);
  if (mounted !== undefined)
    throw new DroverError(
      "conflict",
      `${join(root, mounted)} is still mounted, so ${root} is left as it is.`,
    );
  const removeAll = (): Promise<void> => rm(root, { recursive: true, force: true });
  await removeAll().catch(async (error: unknown) => {
    if (systemCode(error) !== "EACCES") throw error;
    await makeWritable(root);
    await removeAll();
  });
}

/** Relative to `path`. It never looks at the path itself, which could hang if that is a dead file server's. */
export function mountsWithin(path: string): string[] {
  let real: string;
  try {
    real = join(realpathSync(dirname(path)), basename(path));
  } catch (error) {
    if (systemCode(error) === "ENOENT") return [];
    throw error;
  }
  return mounts().flatMap((mount) => (isWithin(real, mount.path) ? relative(real, mount.path) : []));
}

/** Tools such as Go's leave read-only folders, which an agent that is not root must first make writable. */
async function makeWritable(folder: string): Promise<void> {
  await chmod(folder, 0o700);
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    if (entry.isDirectory()) await makeWritable(join(folder, entry.name));
  }
}
