import { chmod, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { systemCode } from "@drover/base";

/** Tools such as Go's leave read-only folders, which an agent that is not root must first make writable. */
export async function removeTree(root: string): Promise<void> {
  const removeAll = (): Promise<void> => rm(root, { recursive: true, force: true });
  await removeAll().catch(async (error: unknown) => {
    if (systemCode(error) !== "EACCES") throw error;
    await makeWritable(root);
    await removeAll();
  });
}

async function makeWritable(folder: string): Promise<void> {
  await chmod(folder, 0o700);
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    if (entry.isDirectory()) await makeWritable(join(folder, entry.name));
  }
}
