// The socket in each task's secrets folder, by which it reaches the agent's API. What is said on it is the agent's affair.
import { once } from "node:events";
import { chmodSync, fstatSync, renameSync, rmdirSync } from "node:fs";
import { createServer, type Server, type Socket } from "node:net";
import { basename, dirname } from "node:path";
import { DroverError, explain, type World } from "@drover/base";
import { SECRETS_FOLDER, type TaskPaths } from "../files/layout.js";
import { FolderCursor, type OpenFolder } from "../files/open-folder.js";

const SOCKET = "api.sock";
/** `sun_path` has 108 bytes on Linux and 104 on macOS, with a null. */
const LONGEST_PATH_BYTES = process.platform === "linux" ? 107 : 103;

/** `others` is how many more connections the task has open. */
export type TaskApiServer = (connection: Socket, others: number) => void;

/** `secrets` is the folder as the task sees it. If that is too long to dial, the way is from where the task starts. */
export function socketAddress(secrets: string): string {
  const folder = fits(`${secrets}/${SOCKET}`) ? secrets : `/proc/self/cwd/${SECRETS_FOLDER}`;
  return `unix://${folder}/${SOCKET}`;
}

interface Listening {
  readonly server: Server;
  readonly connections: Set<Socket>;
}

export class TaskSockets {
  readonly #world: World;
  readonly #serve: TaskApiServer;
  /** By the task's folder. */
  readonly #listening = new Map<string, Listening>();

  constructor(world: World, serve: TaskApiServer) {
    this.#world = world;
    this.#serve = serve;
  }

  /** In place of any earlier one. Few tasks use it, so a failure only earns a warning. */
  async open(paths: TaskPaths): Promise<void> {
    const { random, log } = this.#world;
    this.close(paths);
    const connections = new Set<Socket>();
    const server = createServer((connection) => {
      connections.add(connection.once("close", () => connections.delete(connection)));
      this.#serve(connection, connections.size - 1);
    });
    this.#listening.set(paths.task, { server, connections });
    server.on("error", (error) => log.warn({ problem: explain(error) }, "trouble with a task's API socket"));
    try {
      await listenIn(paths, server, `.${random.uuid().slice(0, 8)}`);
    } catch (error) {
      this.close(paths);
      log.warn({ folder: paths.secrets, problem: explain(error) }, "the task has no API socket");
    }
  }

  close({ task }: Pick<TaskPaths, "task">): void {
    const { server, connections = [] } = this.#listening.get(task) ?? {};
    this.#listening.delete(task);
    server?.close();
    for (const connection of connections) connection.destroy();
  }

  closeAll(): void {
    for (const task of this.#listening.keys()) this.close({ task });
  }
}

/**
 * Neither bind nor chmod can be told to follow no link, so the socket is made in a folder that only the agent can
 * write to, and then moved. An open folder's path is short, however long `data_dir` is. `draft` must be unique:
 * closing a server unlinks the path that it was bound by, whose descriptor is another folder's by then.
 */
async function listenIn({ task }: TaskPaths, server: Server, draft: string): Promise<void> {
  const steps = [basename(task), SECRETS_FOLDER];
  const cursor = new FolderCursor(dirname(task));
  try {
    const secrets = cursor.find(steps);
    if (!secrets) throw new DroverError("conflict", "Its secrets folder is gone.");
    try {
      const path = ownFolder(cursor.reach([...steps, draft], () => {})).pathOf(draft);
      if (!fits(path)) throw new DroverError("invalid", "The path of data_dir is too long for this system.");
      await once(server.listen(path), "listening");
      // A task can run as anybody. What lets it in is its token.
      chmodSync(path, 0o666);
      renameSync(path, secrets.pathOf(SOCKET));
    } catch (error) {
      // While the folder is open, so that the socket goes too.
      server.close();
      throw error;
    } finally {
      rmdirSync(secrets.pathOf(draft));
    }
  } finally {
    cursor.close();
  }
}

function ownFolder(folder: OpenFolder): OpenFolder {
  const { uid, mode } = fstatSync(folder.fd);
  if (uid === process.geteuid?.() && (mode & 0o077) === 0) return folder;
  throw new DroverError("conflict", "Its secrets folder is being changed.");
}

function fits(path: string): boolean {
  return Buffer.byteLength(path) <= LONGEST_PATH_BYTES;
}
