import { formatAddress, parseAddress, type Random, shuffled } from "@drover/base";

const RPC_PORT = 4647;

/** The servers that a client tries in turn. Each client has its own order, which spreads the load. */
export class ServerList {
  readonly #random: Random;
  readonly #configured: readonly string[];
  #learnt: readonly string[] = [];
  #rumoured: readonly string[] = [];
  #untried: string[] = [];
  #last: string | undefined;

  constructor(random: Random, configured: readonly string[]) {
    this.#random = random;
    this.#configured = configured.map((text) => formatAddress(parseAddress(text, RPC_PORT)));
  }

  /** As the cluster last listed them, or else as configured or heard of. */
  get known(): readonly string[] {
    return this.#learnt.length > 0 ? this.#learnt : [...this.#configured, ...this.#rumoured];
  }

  learn(servers: readonly string[]): void {
    this.#learnt = servers;
    this.#untried = [];
  }

  /** From outside the cluster, such as Consul. They replace the last such. */
  hearOf(servers: readonly string[]): void {
    this.#rumoured = servers;
  }

  /** Undefined while it knows of none. */
  next(): string | undefined {
    if (this.#untried.length === 0) {
      // The configured ones stay: they may be the only way in, as with a load balancer.
      const all = new Set([...this.#learnt, ...this.#configured, ...this.#rumoured]);
      const others = [...all].filter((address) => address !== this.#last);
      this.#untried = shuffled(this.#random, others.length > 0 ? others : all);
    }
    this.#last = this.#untried.pop();
    return this.#last;
  }
}
