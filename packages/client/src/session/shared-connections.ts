import type { Connection, Network } from "@drover/rpc";

/** Node's HTTP/2 server takes a thousand cancelled streams in a row for a flood, and drops the connection. */
const STREAMS_PER_CONNECTION = 500;

interface Shared {
  readonly connection: Connection;
  /** How many sessions it has been given to, and how many have finished with it. */
  taken: number;
  returned: number;
}

/** Lets many sessions, of one stream each, use the same few connections. */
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
      returned: 0,
    };
    if (++shared.taken < STREAMS_PER_CONNECTION) this.#withRoom.set(address, shared);
    else this.#withRoom.delete(address);
    return {
      open: (method, signal) => shared.connection.open(method, signal),
      close() {
        if (++shared.returned === STREAMS_PER_CONNECTION) shared.connection.close();
      },
    };
  }

  /** For when every session has ended. */
  close(): void {
    for (const { connection } of this.#withRoom.values()) connection.close();
  }
}
