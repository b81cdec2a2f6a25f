// Works where tasks can write too. The agent may be root, so it goes down one open folder at a time and
// follows no link: nothing that a task swaps in meanwhile can lead it elsewhere.
import { closeSync, constants, existsSync, mkdirSync, openSync } from "node:fs";
import { DroverError, quote, systemCode } from "@drover/base";

const { O_RDONLY, O_DIRECTORY, O_NOFOLLOW } = constants;

export class OpenFolder {
  readonly fd: number;
  /** Names the open folder itself, where the system can, whatever is done to its path. */
  readonly path: string;

  private constructor(path: string, flags: number) {
    this.fd = openSync(path, O_RDONLY | O_DIRECTORY | flags);
    this.path = existsSync("/proc/self/fd") ? `/proc/self/fd/${this.fd}` : path;
  }

  /** `root` is trusted: no task can change the way to it. */
  static at(root: string): OpenFolder {
    return new OpenFolder(root, 0);
  }

  pathOf(name: string): string {
    if (/^\.{0,2}$|[/\0]/.test(name)) throw new DroverError("invalid", `${quote(name)} cannot name a file.`);
    return `${this.path}/${name}`;
  }

  /** Undefined if there is no such folder, as when a link or a file has the name. */
  enter(name: string): OpenFolder | undefined {
    try {
      return new OpenFolder(this.pathOf(name), O_NOFOLLOW);
    } catch (error) {
      if (["ENOENT", "ENOTDIR", "ELOOP"].includes(systemCode(error) ?? "")) return undefined;
      throw error;
    }
  }

  /** Makes a folder, unless the name is taken. Tells whether it did. */
  make(name: string): boolean {
    try {
      mkdirSync(this.pathOf(name), 0o700);
      return true;
    } catch (error) {
      if (systemCode(error) === "EEXIST") return false;
      throw error;
    }
  }

  close(): void {
    closeSync(this.fd);
  }
}

/** Goes from folder to folder below a root, and keeps open only the way to the last. */
export class FolderCursor {
  readonly #root: OpenFolder;
  readonly #way: { readonly name: string; readonly folder: OpenFolder }[] = [];

  constructor(root: string) {
    this.#root = OpenFolder.at(root);
  }

  /** Undefined unless every step is a folder. What it gives is open until the next move. */
  find(steps: readonly string[]): OpenFolder | undefined {
    return this.#move(steps, (parent, name) => parent.enter(name));
  }

  /** Makes the folders that are missing, for the agent alone until `onMade` says otherwise. */
  reach(steps: readonly string[], onMade: (folder: OpenFolder, depth: number) => void): OpenFolder {
    const reached = this.#move(steps, (parent, name) => {
      const isNew = parent.make(name);
      const folder = parent.enter(name);
      try {
        if (folder && isNew) onMade(folder, this.#way.length + 1);
      } catch (error) {
        folder?.close();
        throw error;
      }
      return folder;
    });
    if (reached) return reached;
    throw new DroverError("invalid", `The way to ${quote(steps.join("/"))} leads through a link or a file.`);
  }

  close(): void {
    this.#backUpTo(0);
    this.#root.close();
  }

  #move(
    steps: readonly string[],
    enter: (parent: OpenFolder, name: string) => OpenFolder | undefined,
  ): OpenFolder | undefined {
    const fork = this.#way.findIndex(({ name }, depth) => name !== steps[depth]);
    if (fork >= 0) this.#backUpTo(fork);
    let here = this.#way.at(-1)?.folder ?? this.#root;
    for (const name of steps.slice(this.#way.length)) {
      const folder = enter(here, name);
      if (!folder) return undefined;
      this.#way.push({ name, folder });
      here = folder;
    }
    return here;
  }

  #backUpTo(depth: number): void {
    for (const { folder } of this.#way.splice(depth)) folder.close();
  }
}
