// Allocation folders on the real disk.
import { chmodSync, constants, existsSync, lstatSync, mkdirSync, type Stats } from "node:fs";
import { lstat, readdir, statfs } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import {
  type Cancel,
  type Clock,
  compareText,
  type Dictionary,
  DroverError,
  type Logger,
  quote,
  silentLogger,
  unixNanos,
} from "@drover/base";
import { findOwner } from "../artifacts/owner.js";
import { isRoot } from "../host/processes.js";
import { diskStats } from "../metrics/machine.js";
import { watchPath } from "./changes.js";
import { confine, type Confined, refuseSecrets, withOpen } from "./confine.js";
import { createFileBelow, replaceFileBelow } from "./create-file.js";
import type { Access, AllocationFolder, Disk, FileContent, FileEntry } from "./folder.js";
import { landingOf, moveKept, packKept, unpackKept } from "./kept-folders.js";
import {
  DATA_FOLDER,
  LOG_FOLDER,
  SECRETS_FOLDER,
  SHARED_FOLDER,
  type TaskPaths,
  taskPaths,
} from "./layout.js";
import { readPart, requireRegular } from "./read-file.js";
import { removeTree } from "./remove-tree.js";
import { SecretsMounts } from "./secrets-mount.js";

// A task may run as any user. The sticky bit stops it from replacing what the agent made with a link.
const WRITABLE = 0o777;
const STICKY = 0o1777;

/** `allocDir` holds one folder for each allocation, and cannot be listed by other users. */
export function localDisk(clock: Clock, allocDir: string, log: Logger = silentLogger): Disk {
  const parent = resolve(allocDir);
  mkdirSync(parent, { recursive: true, mode: 0o711 });
  const secrets = new SecretsMounts(log);
  return {
    folderOf: (allocationId) => new LocalFolder(clock, secrets, join(parent, oneStep(allocationId))),
    usage: async () => diskStats("", parent, await statfs(parent)),
  };
}

class LocalFolder implements AllocationFolder {
  readonly #clock: Clock;
  readonly #secrets: SecretsMounts;
  readonly #root: string;

  constructor(clock: Clock, secrets: SecretsMounts, root: string) {
    this.#clock = clock;
    this.#secrets = secrets;
    this.#root = root;
  }

  pathsOf(taskName: string): TaskPaths {
    return taskPaths(this.#root, oneStep(taskName));
  }

  async create(): Promise<void> {
    this.#make("", 0o755);
    this.#make(SHARED_FOLDER, STICKY);
    this.#make(LOG_FOLDER, STICKY);
    this.#make(DATA_FOLDER, WRITABLE);
    this.#make(`${SHARED_FOLDER}/tmp`, WRITABLE);
  }

  async createTask(taskName: string): Promise<void> {
    this.#make(oneStep(taskName), STICKY);
    this.#make(`${taskName}/local`, WRITABLE);
    this.#make(`${taskName}/${SECRETS_FOLDER}`, WRITABLE);
    this.#make(`${taskName}/tmp`, STICKY);
  }

  async createLocalFile(taskName: string, steps: readonly string[], content: Uint8Array): Promise<void> {
    createFileBelow(this.#root, [taskName, "local", ...steps].map(oneStep), content);
  }

  async putSecret(
    steps: readonly string[],
    content: Uint8Array,
    user: string,
    signal: AbortSignal,
  ): Promise<void> {
    // A user that does not exist is for the driver to report.
    const owner =
      user !== "" && isRoot()
        ? await findOwner(user, process.env as Dictionary<string>, signal).catch(() => undefined)
        : undefined;
    signal.throwIfAborted();
    await this.putFile(steps, content, { mode: owner ? 0o600 : 0o644, owner });
  }

  async putFile(steps: readonly string[], content: Uint8Array, access: Access): Promise<void> {
    replaceFileBelow(this.#root, steps.map(oneStep), content, access);
  }

  mountSecrets(taskName: string, sizeMiB: number): Promise<void> {
    return this.#secrets.mount(this.pathsOf(taskName).secrets, sizeMiB);
  }

  unmountSecrets(): Promise<void> {
    return this.#secrets.unmount(this.#root);
  }

  async inherit(allocationId: string, taskNames: readonly string[]): Promise<boolean> {
    const previous = join(dirname(this.#root), oneStep(allocationId));
    for (const name of taskNames) await this.createTask(name);
    moveKept(previous, this.#root, taskNames);
    return existsSync(previous);
  }

  packKept(taskNames: readonly string[], signal: AbortSignal): AsyncIterable<Uint8Array> {
    return packKept(this.#root, taskNames, signal);
  }

  unpackKept(
    archive: AsyncIterable<Uint8Array>,
    taskNames: readonly string[],
    signal: AbortSignal,
  ): Promise<void> {
    return unpackKept(archive, this.#root, taskNames, signal);
  }

  async remove(): Promise<void> {
    await this.unmountSecrets();
    await removeTree(landingOf(this.#root));
    await removeTree(this.#root);
  }

  list(path: string): Promise<FileEntry[]> {
    return confine(this.#root, path, async (place) => {
      refuseSecrets(place);
      if (!(await lstat(place.real)).isDirectory()) {
        throw new DroverError("invalid", `${quote(path)} is not a directory`);
      }
      return withOpen(place, async (_, folder) => {
        const entries: FileEntry[] = [];
        for (const name of (await readdir(folder)).sort(compareText)) {
          // A file may go between the two calls.
          const stats = await lstat(join(folder, name)).catch(() => undefined);
          if (stats) entries.push(entryOf(name, stats));
        }
        return entries;
      });
    });
  }

  stat(path: string): Promise<FileEntry> {
    return confine(this.#root, path, async ({ real }) =>
      entryOf(basename(join(this.#root, path)), await lstat(real)),
    );
  }

  read(path: string, offset: number, maxBytes: number): Promise<FileContent> {
    return confine(this.#root, path, (place) => readConfined(place, offset, maxBytes));
  }

  readAs(taskName: string, path: string, maxBytes: number): Promise<FileContent> {
    return confine(this.#root, path, (place) => readConfined(place, 0, maxBytes), taskName);
  }

  watch(path: string, onChange: () => void): Cancel {
    return watchPath(this.#clock, join(this.#root, path), onChange);
  }

  /** Synchronous, because a trip to the thread pool costs more than these calls do. */
  #make(name: string, mode: number): void {
    const path = join(this.#root, name);
    const existing = lstatSync(path, { throwIfNoEntry: false });
    if (existing?.isDirectory()) return;
    if (existing) throw new DroverError("conflict", `${path} should be a folder, but is not.`);
    mkdirSync(path);
    chmodSync(path, mode);
  }
}

function oneStep(name: string): string {
  if (/^\.{0,2}$|[/\0]/.test(name)) throw new DroverError("invalid", `${quote(name)} cannot name a folder.`);
  return name;
}

async function readConfined(place: Confined, offset: number, maxBytes: number): Promise<FileContent> {
  // Checked before opening too, since merely opening a FIFO or a device has effects.
  requireRegular(place.asked, await lstat(place.real));
  return withOpen(place, (file) => readPart(file, place.asked, offset, maxBytes));
}

function entryOf(name: string, stats: Stats): FileEntry {
  return {
    name,
    isFolder: stats.isDirectory(),
    size: stats.size,
    mode: formatMode(stats.mode),
    modified: unixNanos(stats.mtimeMs * 1e6),
  };
}

const KIND_LETTERS = new Map([
  [constants.S_IFDIR, "d"],
  [constants.S_IFLNK, "L"],
  [constants.S_IFIFO, "p"],
  [constants.S_IFSOCK, "S"],
  [constants.S_IFBLK, "D"],
  [constants.S_IFCHR, "Dc"],
]);

/** In Go's notation, which the API uses. */
function formatMode(mode: number): string {
  const letters = (all: string, highestBit: number, unset: string): string =>
    Array.from(all, (letter, i) => (mode & (highestBit >> i) ? letter : unset)).join("");
  const kind = (KIND_LETTERS.get(mode & constants.S_IFMT) ?? "") + letters("ugt", 0o4000, "");
  return (kind || "-") + letters("rwxrwxrwx", 0o400, "-");
}
