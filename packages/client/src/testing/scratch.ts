import { chmodSync, mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { systemClock } from "@drover/base";
import type { AllocationFolder } from "../files/folder.js";
import { localDisk } from "../files/local-disk.js";
import type { Frame } from "../files/streams.js";

/** A temporary folder that holds the allocation "a1" with the task "t". The caller removes `root`. */
export async function scratchAllocation(): Promise<{ root: string; folder: AllocationFolder }> {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "drover-client-")));
  chmodSync(root, 0o755);
  const folder = localDisk(systemClock, join(root, "alloc")).folderOf("a1");
  await folder.create();
  await folder.createTask("t");
  return { root, folder };
}

/** Reads frames to their end, or until the text so far includes `enough`. */
export async function textOf(frames: AsyncIterable<Frame>, enough?: string): Promise<string> {
  const pieces: Uint8Array[] = [];
  for await (const { data } of frames) {
    pieces.push(data);
    if (enough !== undefined && Buffer.concat(pieces).includes(enough)) break;
  }
  return Buffer.concat(pieces).toString();
}
