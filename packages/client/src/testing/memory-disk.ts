import { posix } from "node:path";
import type { DiskStats } from "@drover/api";
import { type Cancel, type Clock, compareText, DroverError, quote, type UnixNanos } from "@drover/base";
import type { AllocationFolder, Disk, FileContent, FileEntry } from "../files/folder.js";
import { keptFolders, LOG_FOLDER, SHARED_FOLDER, type TaskPaths, taskPaths } from "../files/layout.js";

const SIZE = 100 * 2 ** 30;

/** Allocation folders in memory. They have no links, and do not hide secrets. */
export class MemoryDisk implements Disk {
  /** In percent. */
  fullness = (): { bytes: number; inodes: number } => ({ bytes: 0, inodes: 0 });
  readonly #clock: Clock;
  readonly #folders = new Map<string, MemoryFolder>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Those whose folders exist. */
  get allocationIds(): string[] {
    return [...this.#folders].filter(([, folder]) => folder.exists).map(([id]) => id);
  }

  async usage(): Promise<DiskStats> {
    const { bytes: UsedPercent, inodes: InodesUsedPercent } = this.fullness();
    const Used = (SIZE * UsedPercent) / 100;
    return {
      Device: "",
      Mountpoint: "/alloc",
      Size: SIZE,
      Used,
      Available: SIZE - Used,
      UsedPercent,
      InodesUsedPercent,
    };
  }

  folderOf(allocationId: string): MemoryFolder {
    const folder =
      this.#folders.get(allocationId) ?? new MemoryFolder(this.#clock, this, `/alloc/${allocationId}`);
    this.#folders.set(allocationId, folder);
    return folder;
  }
}

interface Item {
  /** Undefined for a folder. */
  readonly data: Buffer | undefined;
  readonly modified: UnixNanos;
}

const absolute = (path: string): string => posix.resolve("/", path);

class MemoryFolder implements AllocationFolder {
  readonly #clock: Clock;
  readonly #disk: MemoryDisk;
  readonly #root: string;
  readonly #items = new Map<string, Item>();
  readonly #watchers = new Set<() => void>();

  constructor(clock: Clock, disk: MemoryDisk, root: string) {
    this.#disk = disk;
    this.#clock = clock;
    this.#root = root;
  }

  get exists(): boolean {
    return this.#items.size > 0;
  }

  append(path: string, text: string): void {
    const before = this.#items.get(absolute(path))?.data ?? Buffer.alloc(0);
    this.#put(path, Buffer.concat([before, Buffer.from(text)]));
  }

  /** Undefined if there is no such file. */
  textOf(path: string): string | undefined {
    return this.#items.get(absolute(path))?.data?.toString();
  }

  delete(path: string): void {
    this.#items.delete(absolute(path));
    for (const changed of this.#watchers) changed();
  }

  pathsOf(taskName: string): TaskPaths {
    return taskPaths(this.#root, taskName);
  }

  async create(): Promise<void> {
    for (const path of ["/", SHARED_FOLDER, LOG_FOLDER]) this.#put(path, undefined);
  }

  async createTask(taskName: string): Promise<void> {
    const { task, local, secrets } = taskPaths("/", taskName);
    for (const path of [task, local, secrets]) this.#put(path, undefined);
  }

  async createLocalFile(taskName: string, steps: readonly string[], content: Uint8Array): Promise<void> {
    let path = taskPaths("/", taskName).local;
    for (const [i, step] of steps.entries()) {
      path = posix.join(path, step);
      if (!this.#items.has(path)) this.#put(path, i === steps.length - 1 ? Buffer.from(content) : undefined);
    }
  }

  async putSecret(steps: readonly string[], content: Uint8Array): Promise<void> {
    this.#put(steps.join("/"), Buffer.from(content));
  }

  async putFile(steps: readonly string[], content: Uint8Array): Promise<void> {
    this.#put(steps.join("/"), Buffer.from(content));
  }

  async mountSecrets(): Promise<void> {}

  async unmountSecrets(): Promise<void> {}

  async inherit(allocationId: string, taskNames: readonly string[]): Promise<boolean> {
    const previous = this.#disk.folderOf(allocationId);
    for (const [path, { data }] of previous.#kept(taskNames)) {
      this.#put(path, data);
      previous.#items.delete(path);
    }
    return previous.exists;
  }

  /** In JSON. */
  async *packKept(taskNames: readonly string[]): AsyncIterable<Uint8Array> {
    yield Buffer.from(
      JSON.stringify(this.#kept(taskNames).map(([path, { data }]) => [path, data?.toString()])),
    );
  }

  async unpackKept(archive: AsyncIterable<Uint8Array>): Promise<void> {
    const chunks: Uint8Array[] = [];
    for await (const chunk of archive) chunks.push(chunk);
    for (const [path, text] of JSON.parse(Buffer.concat(chunks).toString()) as [string, string | null][])
      this.#put(path, text === null ? undefined : Buffer.from(text));
  }

  async remove(): Promise<void> {
    this.#items.clear();
    for (const changed of this.#watchers) changed();
  }

  async list(path: string): Promise<FileEntry[]> {
    if (this.#get(path).data) throw new DroverError("invalid", `${quote(path)} is not a directory`);
    const children = [...this.#items.keys()].filter(
      (child) => child !== "/" && posix.dirname(child) === absolute(path),
    );
    return Promise.all(children.sort(compareText).map((child) => this.stat(child)));
  }

  async stat(path: string): Promise<FileEntry> {
    const { data, modified } = this.#get(path);
    const mode = data ? "-rw-r--r--" : "drwxr-xr-x";
    return { name: posix.basename(path), isFolder: !data, size: data?.length ?? 0, mode, modified };
  }

  async read(path: string, offset: number, maxBytes: number): Promise<FileContent> {
    const { data } = this.#get(path);
    if (!data) throw new DroverError("invalid", `file ${quote(path)} is a directory`);
    return {
      data: data.subarray(offset, offset + maxBytes),
      size: data.length,
      stamp: data.toString("latin1"),
    };
  }

  readAs(_taskName: string, path: string, maxBytes: number): Promise<FileContent> {
    return this.read(path, 0, maxBytes);
  }

  watch(_path: string, onChange: () => void): Cancel {
    this.#watchers.add(onChange);
    return () => void this.#watchers.delete(onChange);
  }

  #kept(taskNames: readonly string[]): [string, Item][] {
    const folders = keptFolders(taskNames);
    return [...this.#items].filter(([path]) => folders.some((one) => `${path}/`.startsWith(`/${one}/`)));
  }

  #get(path: string): Item {
    const item = this.#items.get(absolute(path));
    if (!item) throw new DroverError("not-found", `${quote(path)}: no such file or directory`);
    return item;
  }

  #put(path: string, data: Buffer | undefined): void {
    this.#items.set(absolute(path), { data, modified: this.#clock.now() });
    for (const changed of this.#watchers) changed();
  }
}
