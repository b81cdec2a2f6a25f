import type { Connection, Network } from "./network.js";

/** Node's HTTP/2 server takes a thousand cancelled streams in a row for a flood, and drops the connection. */
const STREAMS_PER_CONNECTION = 500;

interface Shared {
  readonly connection: Connection;
  /** How many callers it has been given to. */
  taken: number;
  readonly users: Set<Connection>;
}

/** Lets many callers, of one stream each, use the same few connections. Each closes with its last user. */
export class SharedConnections implements Pick<Network, "connect"> {
  readonly #network: Pick<Network, "connect">;
  readonly #withRoom = new Map<string, Shared>();

  constructor(network: Pick<Network, "connect">) {
    this.#network = network;
  }

  connect(address: string): Connection {
    const shared = this.#withRoom.get(address) ?? {
      connection: this.#network.connect(address),
      taken: 0,
      users: new Set(),
    };
    if (++shared.taken < STREAMS_PER_CONNECTION) this.#withRoom.set(address, shared);
    else this.#withRoom.delete(address);
    const user: Connection = {
      open: (method, signal) => shared.connection.open(method, signal),
      close: () => {
        if (!shared.users.delete(user) || shared.users.size > 0) return;
        if (this.#withRoom.get(address) === shared) this.#withRoom.delete(address);
        shared.connection.close();
      },
    };
    shared.users.add(user);
    return user;
  }
}
