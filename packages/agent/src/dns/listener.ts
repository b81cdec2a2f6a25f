// DNS's two transports, on one address.
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { createServer, isIPv6, type Socket } from "node:net";
import { pipeline } from "node:stream/promises";
import { type Cancel, type Clock, listenFailure, type Logger, parseAddress } from "@drover/base";
import type { Transport } from "./exchange.js";

const MOST_CONNECTIONS = 256;
const MOST_WAITING_DATAGRAMS = 4096;
/** For a whole query to arrive and its answer to be taken, so that a trickle of bytes holds no connection. */
const IDLE_MS = 10_000;

export type Responder = (query: Buffer, transport: Transport) => Promise<Buffer | undefined>;

interface World {
  readonly clock: Clock;
  readonly log: Logger;
}

/** Resolves with what closes it. */
export async function listenDns(world: World, address: string, respond: Responder): Promise<Cancel> {
  const { host, port } = parseAddress(address, 0);
  const udp = createSocket(isIPv6(host) ? "udp6" : "udp4");
  const connections = new Set<Socket>();
  const tcp = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => {
    connections.add(socket);
    void converse(world, socket, respond).finally(() => connections.delete(socket));
  });
  tcp.maxConnections = MOST_CONNECTIONS;

  let waiting = 0;
  udp.on("message", (query, from) => {
    if (waiting >= MOST_WAITING_DATAGRAMS) return;
    waiting++;
    void respond(query, "udp")
      .then((response) => response && udp.send(response, from.port, from.address))
      .catch((err: unknown) => world.log.debug({ err }, "a query went unanswered"))
      .finally(() => waiting--);
  });

  const close = (): void => {
    udp.close();
    tcp.close();
    for (const socket of connections) socket.destroy();
  };
  try {
    await once(udp.bind(port, host), "listening");
    await once(tcp.listen(port, host), "listening");
  } catch (error) {
    close();
    throw listenFailure(address, error, "dns");
  }
  for (const server of [udp, tcp]) server.on("error", (err) => world.log.warn({ err }, "a socket failed"));
  return close;
}

async function converse({ clock, log }: World, socket: Socket, respond: Responder): Promise<void> {
  const expire = (): Cancel => clock.after(IDLE_MS, () => socket.destroy());
  let cancel = expire();
  async function* answer(): AsyncIterable<Buffer> {
    // The socket must outlast its input, or a peer that has half closed it would lose the last answers.
    for await (const query of messagesIn(socket.iterator({ destroyOnReturn: false }))) {
      const response = await respond(query, "tcp");
      if (!response) return;
      yield Buffer.concat([Uint8Array.of(response.length >> 8, response.length), response]);
      cancel();
      cancel = expire();
    }
  }
  await pipeline(answer, socket).catch((err: unknown) => log.debug({ err }, "a connection was cut short"));
  cancel();
  socket.destroy();
}

/** Each has its length before it, in two bytes. */
async function* messagesIn(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  let held: Buffer = Buffer.alloc(0);
  for await (const chunk of chunks) {
    held = Buffer.concat([held, chunk]);
    for (
      let end;
      held.length >= 2 && held.length >= (end = 2 + held.readUInt16BE(0));
      held = held.subarray(end)
    )
      yield held.subarray(2, end);
  }
}
