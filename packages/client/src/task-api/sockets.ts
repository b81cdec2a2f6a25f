// The socket in each task's secrets folder, by which it reaches the agent's API. What is said on it is the agent's affair.
import { basename, dirname } from "node:path";
import { explain, type World } from "@drover/base";
import type { Destination } from "../files/destination.js";
import { SECRETS_FOLDER, type TaskPaths } from "../files/layout.js";
import { canBeDialled, Listeners, type Serve } from "../files/listeners.js";

const SOCKET = "api.sock";

export type TaskApiServer = Serve;

/** `secrets` is the folder as the task sees it. If that is too long to dial, the way is from where the task starts. */
export function socketAddress(secrets: string): string {
  const folder = canBeDialled(`${secrets}/${SOCKET}`) ? secrets : `/proc/self/cwd/${SECRETS_FOLDER}`;
  return `unix://${folder}/${SOCKET}`;
}

export class TaskSockets {
  readonly #world: World;
  readonly #serve: TaskApiServer;
  readonly #listeners: Listeners;

  constructor(world: World, serve: TaskApiServer) {
    this.#world = world;
    this.#serve = serve;
    this.#listeners = new Listeners(world);
  }

  /** In place of any earlier one. Few tasks use it, so a failure only earns a warning. */
  async open(paths: TaskPaths): Promise<void> {
    await this.#listeners.open(placeOf(paths), this.#serve).catch((error: unknown) => {
      this.#world.log.warn({ folder: paths.secrets, problem: explain(error) }, "the task has no API socket");
    });
  }

  close(paths: Pick<TaskPaths, "task">): void {
    this.#listeners.close(placeOf(paths));
  }

  closeAll(): void {
    this.#listeners.closeAll();
  }
}

function placeOf({ task }: Pick<TaskPaths, "task">): Destination {
  return { root: dirname(task), steps: [basename(task), SECRETS_FOLDER, SOCKET] };
}
