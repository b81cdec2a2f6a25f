import { DroverError, formatAddress, parseAddress, present, type Random, shuffled } from "@drover/base";

const RPC_PORT = 4647;

/** The servers that a client tries in turn. Each client has its own order, which spreads the load. */
export class ServerList {
  readonly #random: Random;
  readonly #configured: readonly string[];
  #learnt: readonly string[] = [];
  #untried: string[] = [];
  #last: string | undefined;

  constructor(random: Random, configured: readonly string[]) {
    if (configured.length === 0) {
      throw new DroverError("invalid", "A client needs the address of at least one server.", {
        hint: "Set client.servers, or pass -servers.",
      });
    }
    this.#random = random;
    this.#configured = configured.map((text) => formatAddress(parseAddress(text, RPC_PORT)));
  }

  /** As the cluster last listed them, or else as configured. */
  get known(): readonly string[] {
    return this.#learnt.length > 0 ? this.#learnt : this.#configured;
  }

  learn(servers: readonly string[]): void {
    this.#learnt = servers;
    this.#untried = [];
  }

  next(): string {
    if (this.#untried.length === 0) {
      // The configured ones stay: they may be the only way in, as with a load balancer.
      const all = new Set([...this.#learnt, ...this.#configured]);
      const others = [...all].filter((address) => address !== this.#last);
      this.#untried = shuffled(this.#random, others.length > 0 ? others : all);
    }
    this.#last = present(this.#untried.pop(), "there is a server to try");
    return this.#last;
  }
}
