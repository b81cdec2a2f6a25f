// Writes a tree that is not trusted, where tasks can write too. No link is followed, whoever made it, and no file
// that exists is opened: each is made under another name, and then takes the place of whatever had its own.
import {
  fchmodSync,
  fchownSync,
  futimesSync,
  lchownSync,
  linkSync,
  lstatSync,
  lutimesSync,
  renameSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { open, writeFile } from "node:fs/promises";
import { DroverError, messageOf, quote, systemCode } from "@drover/base";
import { FolderCursor, type OpenFolder } from "./open-folder.js";
import type { Chunks, EntryFacts, Owner, Tree, TreeEntry } from "./tree.js";

/** No file is setuid or setgid. */
const FILE_BITS = 0o777;
const FOLDER_BITS = 0o3777;
const IMPLIED_FOLDER_MODE = 0o755;
const MOST_DRAFTS = 1000;

/** Gives the owner of an entry, and of the folders made for it. Undefined leaves them the agent's. */
export type OwnerOf = (entry: EntryFacts) => Owner | undefined;

/** Folders that exist keep their modes and owners. After a failure, the files written so far stay, each whole. */
export async function writeTree(
  tree: Tree,
  root: string,
  ownerOf: OwnerOf,
  signal: AbortSignal,
): Promise<void> {
  const writer = new TreeWriter(root, ownerOf, signal);
  try {
    for await (const entry of tree) {
      signal.throwIfAborted();
      await writer.write(entry).catch((error: unknown) => {
        throw reworded(error, entry);
      });
    }
    writer.finishFolders();
  } finally {
    writer.close();
  }
}

class TreeWriter {
  readonly #root: string;
  readonly #cursor: FolderCursor;
  readonly #ownerOf: OwnerOf;
  readonly #signal: AbortSignal;
  /** The folders made here, parents first, each with its own entry if it has had one. */
  readonly #folders = new Map<string, EntryFacts | undefined>();
  /** Of the files made here, which alone a hard link may name. */
  readonly #inodes = new Set<bigint>();

  constructor(root: string, ownerOf: OwnerOf, signal: AbortSignal) {
    this.#root = root;
    this.#cursor = new FolderCursor(root);
    this.#ownerOf = ownerOf;
    this.#signal = signal;
  }

  async write(entry: TreeEntry): Promise<void> {
    if (entry.kind === "folder") return this.#writeFolder(entry);
    const name = entry.steps.at(-1) ?? "";
    const folder = this.#reach(entry.steps.slice(0, -1), entry);
    const path = folder.pathOf(name);
    if (entry.kind === "file") return this.#writeFile(folder, path, entry, entry.content);
    if (entry.kind === "link") return this.#writeLink(folder, path, entry, entry.target);
    return this.#writeHardLink(folder, path, entry, entry.original);
  }

  /** Only now, since writing in a folder changes its time, and its mode may forbid that. */
  finishFolders(): void {
    for (const entry of [...this.#folders.values()].reverse()) {
      const folder = entry && this.#cursor.find(entry.steps);
      if (folder) this.#describe(folder.fd, entry, entry.mode & FOLDER_BITS);
    }
  }

  close(): void {
    this.#cursor.close();
  }

  #writeFolder(entry: EntryFacts): void {
    const { fd } = this.#reach(entry.steps, entry);
    const key = entry.steps.join("/");
    if (!this.#folders.has(key)) return;
    this.#folders.set(key, entry);
    this.#describe(fd, entry, (entry.mode & FOLDER_BITS) | 0o700);
  }

  async #writeFile(folder: OpenFolder, path: string, entry: EntryFacts, content: Chunks): Promise<void> {
    const [draft, file] = await makeDraft(folder, (free) => open(free, "wx", 0o600));
    await replace(path, draft, async () => {
      try {
        await writeFile(file, content, { signal: this.#signal });
        this.#describe(file.fd, entry, entry.mode & FILE_BITS);
        this.#inodes.add((await file.stat({ bigint: true })).ino);
      } finally {
        await file.close();
      }
    });
  }

  async #writeLink(folder: OpenFolder, path: string, entry: EntryFacts, target: string): Promise<void> {
    const [draft] = await makeDraft(folder, async (free) => symlinkSync(target, free));
    await replace(path, draft, async () => {
      const owner = this.#ownerOf(entry);
      if (owner) lchownSync(draft, owner.uid, owner.gid);
      if (entry.modified) lutimesSync(draft, entry.modified, entry.modified);
    });
  }

  async #writeHardLink(
    folder: OpenFolder,
    path: string,
    { steps }: EntryFacts,
    original: readonly string[],
  ): Promise<void> {
    const refuse = (): never => {
      const [link, file] = [steps, original].map((names) => quote(names.join("/")));
      throw new DroverError(
        "invalid",
        `${link} is a hard link to ${file}, which is not a file of the archive.`,
      );
    };
    const isOurs = (at: string): boolean => this.#inodes.has(inodeAt(at) ?? -1n);
    const finder = new FolderCursor(this.#root);
    try {
      const source = finder.find(original.slice(0, -1))?.pathOf(original.at(-1) ?? "");
      if (source === undefined || !isOurs(source)) return refuse();
      // Renaming one name of a file to another would do nothing, and leave the draft.
      if (inodeAt(path) === inodeAt(source)) return;
      const [draft] = await makeDraft(folder, async (free) => linkSync(source, free));
      // A task may have put another file there in between.
      await replace(path, draft, async () => {
        if (!isOurs(draft)) refuse();
      });
    } finally {
      finder.close();
    }
  }

  #reach(steps: readonly string[], entry: EntryFacts): OpenFolder {
    return this.#cursor.reach(steps, ({ fd }, depth) => {
      this.#folders.set(steps.slice(0, depth).join("/"), undefined);
      this.#describe(fd, { ...entry, modified: undefined }, IMPLIED_FOLDER_MODE);
    });
  }

  #describe(fd: number, entry: EntryFacts, mode: number): void {
    const owner = this.#ownerOf(entry);
    if (owner) fchownSync(fd, owner.uid, owner.gid);
    fchmodSync(fd, mode);
    if (entry.modified) futimesSync(fd, entry.modified, entry.modified);
  }
}

/** Undefined for anything but a regular file. */
function inodeAt(path: string): bigint | undefined {
  const stats = lstatSync(path, { bigint: true, throwIfNoEntry: false });
  return stats?.isFile() ? stats.ino : undefined;
}

/** Under the first name that is free: two tasks may be writing to one shared folder. */
async function makeDraft<T>(folder: OpenFolder, make: (path: string) => Promise<T>): Promise<[string, T]> {
  for (let attempt = 1; ; attempt++) {
    const path = folder.pathOf(`.drover-draft-${attempt}`);
    try {
      return [path, await make(path)];
    } catch (error) {
      if (systemCode(error) !== "EEXIST" || attempt === MOST_DRAFTS) throw error;
    }
  }
}

async function replace(path: string, draft: string, complete: () => Promise<void>): Promise<void> {
  try {
    await complete();
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}

/** The system's own words name open folders by their numbers. */
function reworded(cause: unknown, { steps }: EntryFacts): unknown {
  const reason = systemCode(cause) && /^E[A-Z]+: ([^,]+),/.exec(messageOf(cause))?.[1];
  if (!reason) return cause;
  return new DroverError("unavailable", `Cannot write ${quote(steps.join("/"))}: ${reason}.`, { cause });
}
