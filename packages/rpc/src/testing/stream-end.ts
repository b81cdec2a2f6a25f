import { Queue } from "@drover/base";
import type { Codec, Stream } from "../network.js";

/** As with gRPC, a sender is asked to wait once this many messages are under way. */
const HIGH_WATER_MARK = 16;

/** One end of a simulated stream. `transmit` carries bytes away, and `receive` and `end` bring news in. */
export class StreamEnd<Out, In> implements Stream<Out, In> {
  readonly #codecs: { out: Codec<Out, unknown>; in: Codec<never, In> };
  readonly #transmit: (bytes: Uint8Array, arrived: () => void) => void;
  readonly #inbox = new Queue<Uint8Array>();
  readonly #waiters: (() => void)[] = [];
  #underWay = 0;
  #ending: { readonly failure?: unknown } | undefined;

  constructor(
    codecs: { out: Codec<Out, unknown>; in: Codec<never, In> },
    transmit: (bytes: Uint8Array, arrived: () => void) => void,
  ) {
    this.#codecs = codecs;
    this.#transmit = transmit;
  }

  send(message: Out): boolean {
    if (this.#ending) return false;
    this.#underWay++;
    this.#transmit(Buffer.from(this.#codecs.out.encode(message).finish()), () => {
      if (--this.#underWay === 0) this.#wake();
    });
    return this.#underWay < HIGH_WATER_MARK;
  }

  async writable(): Promise<void> {
    if (this.#underWay < HIGH_WATER_MARK) return;
    while (this.#underWay > 0 && !this.#ending) await this.#change();
  }

  async *[Symbol.asyncIterator](): AsyncIterator<In> {
    for (;;) {
      const bytes = this.#inbox.shift();
      if (bytes) yield this.#codecs.in.decode(bytes);
      else if (!this.#ending) await this.#change();
      else if ("failure" in this.#ending) throw this.#ending.failure;
      else return;
    }
  }

  receive(bytes: Uint8Array): void {
    if (this.#ending) return;
    this.#inbox.push(bytes);
    this.#wake();
  }

  end(ending: { readonly failure?: unknown }): void {
    this.#ending ??= ending;
    this.#wake();
  }

  #change(): Promise<void> {
    return new Promise((resolve) => void this.#waiters.push(resolve));
  }

  #wake(): void {
    for (const wake of this.#waiters.splice(0)) wake();
  }
}
