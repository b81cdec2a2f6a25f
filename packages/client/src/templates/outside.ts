// What a template can reach on its node, beyond its allocation's folder. The client's settings say whether it may.
import type { Cancel } from "@drover/base";
import type { FileWrite } from "@drover/template";
import type { FileContent } from "../files/folder.js";
import type { Owner } from "../files/tree.js";

export interface Outside {
  /** Up to `maxBytes` of a regular file. A missing one is "not-found". */
  read(path: string, maxBytes: number): Promise<FileContent>;
  watch(path: string, onChange: () => void): Cancel;
  write(write: FileWrite, owner: Owner): Promise<void>;
  /** Each is a name or a number. An empty one gives -1, which leaves it the agent's. */
  ownerOf(user: string, group: string, signal: AbortSignal): Promise<Owner>;
  /** Gives a program's output, and fails if the program does. */
  run(command: readonly string[], signal: AbortSignal): Promise<Uint8Array>;
  sockaddr(template: string): Promise<string>;
}
