// One client's connections. They are kept for its next calls, and an idle one holds no process open.
import type { Agent, request } from "node:http";

const IDLE_MS = 5000;

export class Pool {
  readonly #isSecure: boolean;
  #agent: Agent | undefined;

  constructor({ protocol }: URL) {
    this.#isSecure = protocol === "https:";
  }

  async open(): Promise<{ agent: Agent; request: typeof request }> {
    const http = await (this.#isSecure ? import("node:https") : import("node:http"));
    this.#agent ??= new http.Agent({ keepAlive: true, timeout: IDLE_MS });
    return { agent: this.#agent, request: http.request };
  }

  closeIdle(): void {
    for (const socket of Object.values(this.#agent?.freeSockets ?? {}).flat()) socket?.destroy();
  }
}
