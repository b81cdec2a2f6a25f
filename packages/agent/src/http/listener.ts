import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { type Clock, lightController, present, untilAborted, type World } from "@drover/base";
import { type ConnectionLimits, Door, type DoorTls } from "@drover/rpc";
import { MOST_HEADER_BYTES, paceBody, refusalOf, refuse } from "./refusals.js";
import { opensSocket } from "./upgrades.js";

/** Longer than common proxies keep an idle connection, so that it is they who close it. */
const KEEP_ALIVE_MS = 120_000;
const DRAIN_MS = 500;
const PATIENCE_MS = 10_000;
/** It begins in the words of Go's server, which tools look for. */
const NEEDS_TLS =
  "Client sent an HTTP request to an HTTPS server.\nUse an address that begins with https://.";

export interface HttpPolicy {
  readonly limits: ConnectionLimits;
  readonly tls: Pick<DoorTls, "certificates" | "verifiesCallers"> | undefined;
  /** How long a request's headers may take, and each stretch of its body. */
  readonly patienceMs?: number;
}

export interface HttpListener {
  readonly address: string;
  /** Lets short requests finish, and cuts off those that block or stream. */
  close(): Promise<void>;
}

export interface HttpHandlers {
  respond(request: IncomingMessage, response: ServerResponse, gone: AbortSignal): Promise<void>;
  /** Takes over the request's connection, for a websocket. */
  upgrade(request: IncomingMessage, gone: AbortSignal): Promise<void>;
}

/** Speaks HTTP on connections that others accept. */
export interface HttpServer {
  readonly admit: (socket: Socket) => void;
  /** `shut` stops new connections, and resolves once the old ones are gone. */
  close(shut: () => Promise<void>): Promise<void>;
}

export async function listenHttp(
  { clock, log }: Pick<World, "clock" | "log">,
  address: string,
  { limits, tls, patienceMs }: HttpPolicy,
  handlers: HttpHandlers,
): Promise<HttpListener> {
  const server = serveHttp(clock, handlers, patienceMs);
  const door = await Door.open(address, {
    clock,
    log,
    limits,
    limitName: "http_max_conns_per_client",
    tls: tls && { ...tls, protocol: "http/1.1", admitsPlain: false },
    timesSilence: true,
    admit: server.admit,
    turnAway: (socket, refusal) =>
      refusal.cause === "plain"
        ? refuse(clock, socket, 400, NEEDS_TLS)
        : refuse(clock, socket, 429, refusal.explain()),
  });
  return { address: door.address, close: () => server.close(() => door.close()) };
}

export function serveHttp(clock: Clock, handlers: HttpHandlers, patienceMs = PATIENCE_MS): HttpServer {
  const hangUps = new WeakMap<Socket, AbortSignal>();
  const hangUpOf = ({ socket }: { socket: Socket }): AbortSignal =>
    present(hangUps.get(socket), "a request follows its connection");
  const upgraded = new Set<Socket>();
  const latest = new WeakMap<Socket, ServerResponse>();
  const options = {
    keepAliveTimeout: KEEP_ALIVE_MS,
    maxHeaderSize: MOST_HEADER_BYTES,
    headersTimeout: patienceMs,
    connectionsCheckingInterval: patienceMs / 5,
    // It would cut off a large restore.
    requestTimeout: 0,
  };
  const server = createServer(options, (request, response) => {
    latest.set(request.socket, response);
    paceBody(clock, patienceMs, request, response);
    void handlers.respond(request, response, hangUpOf(request));
  });
  server.on("clientError", (error, stream) => {
    const socket = stream as Socket;
    const response = latest.get(socket);
    // A refusal must not land in the middle of an answer.
    if (response?.headersSent && !response.writableFinished) socket.destroy();
    else refuse(clock, socket, ...refusalOf(error, patienceMs));
  });
  server.on("connection", (socket) => {
    if (hangUps.has(socket)) return;
    const gone = lightController();
    hangUps.set(socket, gone.signal);
    socket.once("close", () => gone.abort());
  });
  server.on("upgrade", (request, _, rest) => {
    const { socket } = request;
    socket.unshift(rest);
    if (!opensSocket(request)) {
      // Some clients offer HTTP/2 with every request. Node has let go of the connection, so it gets it anew.
      socket.unshift(headWithoutUpgrade(request));
      return void server.emit("connection", socket);
    }
    upgraded.add(socket.on("error", () => {}).once("close", () => upgraded.delete(socket)));
    handlers.upgrade(request, hangUpOf(request)).catch(() => socket.destroy());
  });
  // It is this event that has Node keep track of connections, and time their headers.
  server.emit("listening");
  return {
    admit: (socket) => void server.emit("connection", socket),
    async close(shut) {
      const cancel = clock.after(DRAIN_MS, () => {
        server.closeAllConnections();
        for (const socket of upgraded) socket.destroy();
      });
      server.close();
      await shut();
      // The server says so before its sockets do, and it is their closing that kills commands in tasks.
      await Promise.all([...upgraded].map((socket) => untilAborted(hangUpOf({ socket }))));
      cancel();
    },
  };
}

function headWithoutUpgrade({ method, url, httpVersion, headersDistinct }: IncomingMessage): Buffer {
  const { upgrade: _, ...kept } = headersDistinct;
  const headers = Object.entries(kept).flatMap(([name, values = []]) =>
    values.map((value) => `${name}: ${value}\r\n`),
  );
  return Buffer.from(`${method} ${url} HTTP/${httpVersion}\r\n${headers.join("")}\r\n`, "latin1");
}
