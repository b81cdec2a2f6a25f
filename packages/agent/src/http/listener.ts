import { once, setMaxListeners } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { present, type Clock, listenFailure, parseAddress, untilAborted } from "@drover/base";
import { opensSocket } from "./upgrades.js";

/** Longer than common proxies keep an idle connection, so that it is they who close it. */
const KEEP_ALIVE_MS = 120_000;
const DRAIN_MS = 500;
const BACKLOG = 4096;

export interface HttpListener {
  /** Lets short requests finish, and cuts off those that block or stream. */
  close(): Promise<void>;
}

export interface HttpHandlers {
  respond(request: IncomingMessage, response: ServerResponse, gone: AbortSignal): Promise<void>;
  /** Takes over the request's connection, for a websocket. */
  upgrade(request: IncomingMessage, gone: AbortSignal): Promise<void>;
}

export async function listenHttp(
  clock: Clock,
  address: string,
  handlers: HttpHandlers,
): Promise<HttpListener> {
  const hangUps = new WeakMap<Socket, AbortSignal>();
  const hangUpOf = ({ socket }: { socket: Socket }): AbortSignal =>
    present(hangUps.get(socket), "a request follows its connection");
  const upgraded = new Set<Socket>();
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS, noDelay: true }, (request, response) => {
    void handlers.respond(request, response, hangUpOf(request));
  });
  server.on("connection", (socket) => {
    if (hangUps.has(socket)) return;
    const gone = new AbortController();
    // A caller may send any number of requests that block, without waiting for answers.
    setMaxListeners(0, gone.signal);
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
  try {
    await once(server.listen({ ...parseAddress(address, 0), backlog: BACKLOG }), "listening");
  } catch (error) {
    throw listenFailure(address, error);
  }
  return {
    async close() {
      const cancel = clock.after(DRAIN_MS, () => {
        server.closeAllConnections();
        for (const socket of upgraded) socket.destroy();
      });
      await once(server.close(), "close");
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
