// The files that a task's templates name.
import { posix } from "node:path";
import { type Cancel, DroverError, hasCode, quote } from "@drover/base";
import type { FileWrite } from "@drover/template";
import type { TaskContext } from "../allocations/context.js";
import { destinationOf } from "../files/destination.js";
import type { FileContent } from "../files/folder.js";
import { PATHS_INSIDE } from "../files/layout.js";
import type { Outside } from "./outside.js";

export interface Place {
  /** The same for two spellings of one path. */
  readonly id: string;
  /** Up to `maxBytes`. A missing file is "not-found". */
  read(maxBytes: number): Promise<FileContent>;
  watch(onChange: () => void): Cancel;
}

export interface OwnPlace extends Place {
  readonly steps: readonly string[];
}

export class Places {
  readonly #context: TaskContext;
  readonly #outside: Outside;
  readonly #readsHostFiles: boolean;

  constructor(context: TaskContext, outside: Outside, readsHostFiles: boolean) {
    this.#context = context;
    this.#outside = outside;
    this.#readsHostFiles = readsHostFiles;
  }

  /** Even an absolute path is from the task's folder. */
  destination(path: string): OwnPlace {
    const { allocation, task, driver } = this.#context;
    const { folder } = allocation;
    const { steps } = destinationOf(path, folder.pathsOf(task.Name), driver.capabilities.fileIsolation);
    const id = steps.join("/");
    return {
      id,
      steps,
      read: (maxBytes) => folder.readAs(task.Name, id, maxBytes),
      watch: (onChange) => folder.watch(id, onChange),
    };
  }

  /** For `source` and `file`. */
  readable(path: string): Place {
    const own = this.#own(path);
    if (own) return own;
    if (!this.#readsHostFiles)
      throw new DroverError(
        "invalid",
        `${quote(path)} is outside the task's folder and alloc/, and the client has not set disable_file_sandbox`,
      );
    const id = this.#onHost(path);
    return {
      id,
      read: (maxBytes) => this.#outside.read(id, maxBytes),
      watch: (onChange) => this.#outside.watch(id, onChange),
    };
  }

  /** For `writeToFile`, which reaches anywhere, once a client has allowed it. */
  async write(write: FileWrite, mostBytes: number, signal: AbortSignal): Promise<void> {
    const { path, user, group, mode, append, content } = write;
    const [own, owner] = [this.#own(path), await this.#outside.ownerOf(user, group, signal)];
    if (!own) return this.#outside.write({ ...write, path: this.#onHost(path) }, owner);
    const before = append ? await contentOf(own, mostBytes) : undefined;
    const whole = before ? Buffer.concat([before.data, content]) : content;
    await this.#context.allocation.folder.putFile(own.steps, whole, { mode, owner });
  }

  /** Undefined for one that is the host's. An absolute path is the task's if it names one of the task's folders. */
  #own(path: string): OwnPlace | undefined {
    const { allocation, task, driver } = this.#context;
    const paths = allocation.folder.pathsOf(task.Name);
    const seen = driver.capabilities.fileIsolation === "none" ? [] : Object.values(PATHS_INSIDE);
    const isWithin = (whole: string, top: string): boolean => `${whole}/`.startsWith(`${top}/`);
    const plain = posix.normalize(path);
    if (seen.some((top) => isWithin(plain, top))) return this.destination(plain);
    const onHost = this.#onHost(path);
    if (!isWithin(onHost, paths.task) && !isWithin(onHost, paths.shared)) return undefined;
    return this.destination(posix.relative(paths.task, onHost));
  }

  #onHost(path: string): string {
    const { allocation, task } = this.#context;
    return posix.resolve(allocation.folder.pathsOf(task.Name).task, path);
  }
}

/** Undefined if there is no such file. It refuses a larger one. */
export async function contentOf(place: Place, mostBytes: number): Promise<FileContent | undefined> {
  try {
    const content = await place.read(mostBytes);
    if (content.size <= mostBytes) return content;
    throw new DroverError("too-large", `${quote(place.id)} is larger than ${mostBytes >> 20} MiB`);
  } catch (error) {
    if (hasCode(error, "not-found")) return undefined;
    throw error;
  }
}
