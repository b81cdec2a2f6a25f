// Moves folders that tasks can write to as a stream of tar. It loads a library, so import it when it is needed.
import { readTree } from "./read-tree.js";
import { fromTar, toTar } from "./tar-format.js";
import { type Chunks, limited, type TreeLimits } from "./tree.js";
import { writeTree } from "./write-tree.js";

export interface UnpackOptions {
  readonly limits: TreeLimits;
  /** It takes root. Otherwise all that is made is the agent's. */
  readonly keepsOwners: boolean;
}

/** Names are relative to `root`. Follows no link, and leaves out folders that are missing. */
export async function* packTar(
  root: string,
  relativeFolders: readonly string[],
  signal: AbortSignal,
): Chunks {
  for await (const chunk of toTar(readTree(root, relativeFolders))) {
    signal.throwIfAborted();
    yield chunk;
  }
}

/** Writes nothing outside `intoFolder`, which must exist. After a failure, the files written so far stay. */
export function unpackTar(
  chunks: Chunks,
  intoFolder: string,
  { limits, keepsOwners }: UnpackOptions,
  signal: AbortSignal,
): Promise<void> {
  const tree = limited(fromTar(chunks), limits);
  return writeTree(tree, intoFolder, ({ owner }) => (keepsOwners ? owner : undefined), signal);
}
