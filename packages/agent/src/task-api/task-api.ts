// The agent's HTTP API on the socket that each task has. It has no TLS, so it takes no request without a good
// token, even while ACLs are off.
import type { IncomingMessage } from "node:http";
import { readNodeToken } from "@drover/acl";
import { permissionDenied } from "@drover/api";
import { type Clock, DroverError, errorStatuses, explain, messageOf } from "@drover/base";
import type { TaskApiServer } from "@drover/client";
import { handlersOf } from "../http/handlers.js";
import { type HttpHandlers, type HttpServer, serveHttp } from "../http/listener.js";
import { refuse } from "../http/refusals.js";
import { tokenIn } from "../http/requests.js";
import type { Roles } from "../roles.js";

const MOST_CONNECTIONS = 64;

interface Refusal {
  readonly status: number;
  readonly error: DroverError;
}

/** One HTTP server for all tasks, made when the first of them calls. */
export class TaskApi {
  readonly #clock: Clock;
  readonly #starting: () => Promise<Roles>;
  #server: HttpServer | undefined;

  constructor(clock: Clock, starting: () => Promise<Roles>) {
    this.#clock = clock;
    this.#starting = starting;
  }

  readonly serve: TaskApiServer = (connection, others) => {
    connection.on("error", () => {});
    if (others < MOST_CONNECTIONS)
      (this.#server ??= serveHttp(this.#clock, this.#handlers())).admit(connection);
    // A refusal lingers, so those are bounded too.
    else if (others >= 2 * MOST_CONNECTIONS) connection.destroy();
    else
      refuse(
        this.#clock,
        connection,
        429,
        `A task can have at most ${MOST_CONNECTIONS} connections to its API.`,
      );
  };

  /** After the client's host, whose closing ends the connections. */
  async close(): Promise<void> {
    await this.#server?.close(async () => {});
  }

  #handlers(): HttpHandlers {
    const api = handlersOf(this.#starting);
    return {
      respond: async (request, response, gone) => {
        const refusal = await this.#judge(request, gone);
        if (!refusal) return api.respond(request, response, gone);
        const headers = { "Content-Type": "text/plain; charset=utf-8", "X-Drover-Error": refusal.error.code };
        response.writeHead(refusal.status, headers).end(explain(refusal.error));
      },
      upgrade: async (request, gone) => {
        const refusal = await this.#judge(request, gone);
        if (!refusal) return api.upgrade(request, gone);
        refuse(this.#clock, request.socket, refusal.status, explain(refusal.error));
      },
    };
  }

  async #judge(incoming: IncomingMessage, gone: AbortSignal): Promise<Refusal | undefined> {
    const credentials = { Token: tokenIn(incoming), Source: "" };
    const request = { name: "rights.read", params: {}, body: new Uint8Array(), credentials } as const;
    try {
      const { doorkeeper } = await this.#starting();
      await doorkeeper.audited(request, async () => {
        if (credentials.Token === "") throw unauthorized();
        const { Kind } = await doorkeeper.identify(request, gone);
        // A node that acts for a task passes for that workload.
        if ((Kind !== "workload" && Kind !== "token") || readNodeToken(credentials.Token))
          throw permissionDenied("The task API does not take that token.");
      });
      return undefined;
    } catch (cause) {
      const error = cause instanceof DroverError ? cause : new DroverError("internal", messageOf(cause));
      return { status: credentials.Token === "" ? 401 : errorStatuses[error.code].http, error };
    }
  }
}

function unauthorized(): DroverError {
  return new DroverError("forbidden", "Unauthorized", {
    hint: "The task API always needs a token. An identity block with env = true puts the task's own in NOMAD_TOKEN.",
  });
}
