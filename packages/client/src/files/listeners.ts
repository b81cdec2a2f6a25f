// Unix sockets that the agent listens on, in folders that tasks can write to.
import { once } from "node:events";
import { chmodSync, fstatSync, renameSync, rmdirSync } from "node:fs";
import { createServer, type Server, type Socket } from "node:net";
import { DroverError, explain, type World } from "@drover/base";
import type { Destination } from "./destination.js";
import { FolderCursor, type OpenFolder } from "./open-folder.js";

/** `sun_path` has 108 bytes on Linux and 104 on macOS, with a null. */
const LONGEST_PATH_BYTES = process.platform === "linux" ? 107 : 103;

/** `others` is how many more connections the socket has. */
export type Serve = (connection: Socket, others: number) => void;

export function canBeDialled(path: string): boolean {
  return Buffer.byteLength(path) <= LONGEST_PATH_BYTES;
}

export class Listeners {
  readonly #world: World;
  readonly #byKey = new Map<string, { readonly server: Server; readonly connections: Set<Socket> }>();

  constructor(world: World) {
    this.#world = world;
  }

  /** In place of any earlier one there. Anybody who finds it can connect. */
  async open(place: Destination, serve: Serve): Promise<void> {
    const { random, log } = this.#world;
    this.close(place);
    const connections = new Set<Socket>();
    const server = createServer((connection) => {
      connections.add(connection.once("close", () => connections.delete(connection)));
      serve(connection, connections.size - 1);
    });
    this.#byKey.set(keyOf(place), { server, connections });
    server.on("error", (error) =>
      log.warn({ socket: keyOf(place), problem: explain(error) }, "trouble with a socket"),
    );
    await listenAt(place, server, `.${random.uuid().slice(0, 8)}`).catch((error: unknown) => {
      this.close(place);
      throw error;
    });
  }

  close(place: Destination): void {
    this.#close(keyOf(place));
  }

  closeAll(): void {
    for (const key of this.#byKey.keys()) this.#close(key);
  }

  #close(key: string): void {
    const { server, connections = [] } = this.#byKey.get(key) ?? {};
    this.#byKey.delete(key);
    server?.close();
    for (const connection of connections) connection.destroy();
  }
}

function keyOf({ root, steps }: Destination): string {
  return [root, ...steps].join("/");
}

/**
 * Neither bind nor chmod can be told to follow no link, so the socket is made in a folder that only the agent can
 * write to, and then moved. An open folder's path is short, however long `data_dir` is. `draft` must be unique:
 * closing a server unlinks the path that it was bound by, whose descriptor is another folder's by then.
 */
async function listenAt(place: Destination, server: Server, draft: string): Promise<void> {
  const [steps, name = ""] = [place.steps.slice(0, -1), place.steps.at(-1)];
  const cursor = new FolderCursor(place.root);
  try {
    const folder = cursor.find(steps);
    if (!folder) throw new DroverError("conflict", "Its folder is gone.");
    try {
      const path = ownFolder(cursor.reach([...steps, draft], () => {})).pathOf(draft);
      if (!canBeDialled(path))
        throw new DroverError("invalid", "The path of data_dir is too long for this system.");
      await once(server.listen(path), "listening");
      // A task can run as anybody. What lets it further is its token.
      chmodSync(path, 0o666);
      renameSync(path, folder.pathOf(name));
    } catch (error) {
      // While the folder is open, so that the socket goes too.
      server.close();
      throw error;
    } finally {
      rmdirSync(folder.pathOf(draft));
    }
  } finally {
    cursor.close();
  }
}

function ownFolder(folder: OpenFolder): OpenFolder {
  const { uid, mode } = fstatSync(folder.fd);
  if (uid === process.geteuid?.() && (mode & 0o077) === 0) return folder;
  throw new DroverError("conflict", "Its folder is being changed.");
}
