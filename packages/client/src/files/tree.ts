// A tree of files as a stream of entries: what archives and folders are read as, and written from.
import { DroverError, quote } from "@drover/base";

/** Each level costs an open file. */
const MOST_LEVELS = 256;

export type Chunks = AsyncIterable<Uint8Array>;

export interface Owner {
  readonly uid: number;
  readonly gid: number;
}

export interface EntryFacts {
  /** Plain names, from the top of the tree. */
  readonly steps: readonly string[];
  readonly mode: number;
  readonly modified?: Date | undefined;
  readonly owner?: Owner | undefined;
}

export type TreeEntry = EntryFacts &
  (
    | { readonly kind: "folder" }
    /** Its content can be read only until the next entry is drawn. */
    | { readonly kind: "file"; readonly content: Chunks }
    | { readonly kind: "link"; readonly target: string }
    /** Another name for a file that came earlier. */
    | { readonly kind: "hard link"; readonly original: readonly string[] }
  );

export type Tree = AsyncIterable<TreeEntry>;

/** An entry whose length is known before its content is read. Only a file has any. */
export type SizedEntry = TreeEntry & { readonly size: number };

/** As with `tar`, a slash at the start means the top of the tree. */
export function stepsOf(path: string): string[] {
  const steps = path.split("/").filter((step) => step !== "" && step !== ".");
  if (steps.includes("..")) throw new DroverError("invalid", `The path ${quote(path)} has ".." in it.`);
  return withinDepth(steps);
}

export function withinDepth(steps: string[]): string[] {
  if (steps.length <= MOST_LEVELS) return steps;
  const start = steps.slice(0, 3).join("/");
  throw new DroverError("too-large", `Folders go more than ${MOST_LEVELS} deep below ${quote(start)}.`);
}

/** Passes chunks on until, over all its uses, they come to more than `mostBytes`. */
export function byteLimit(mostBytes: number, complaint: string): (chunks: Chunks) => Chunks {
  let total = 0;
  return async function* (chunks) {
    for await (const chunk of chunks) {
      if ((total += chunk.length) > mostBytes) throw new DroverError("too-large", complaint);
      yield chunk;
    }
  };
}

/** What is left out has no limit. */
export interface TreeLimits {
  /** Of the files' contents, in all. */
  readonly bytes?: number;
  /** Folders and links count too. */
  readonly files?: number;
}

export async function* limited(tree: Tree, { bytes = Infinity, files = Infinity }: TreeLimits): Tree {
  const counted = byteLimit(bytes, `The archive unpacks to more than the limit of ${bytes} bytes.`);
  let count = 0;
  for await (const entry of tree) {
    if (++count > files)
      throw new DroverError("too-large", `The archive has more than the limit of ${files} files.`);
    yield entry.kind === "file" ? { ...entry, content: counted(entry.content) } : entry;
  }
}
