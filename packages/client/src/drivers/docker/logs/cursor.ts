import { instantOf, type Message } from "./messages.js";

/** A place in one stream of Docker's log: `bytes` on from the start of the first message that bears `stamp`. */
export interface Mark {
  readonly stamp: string;
  readonly bytes: number;
}

/** Docker cuts a line into parts of this size. All bear the stamp of the first, whatever comes between them. */
const PART_BYTES = 16_384;

/** Docker cannot be asked to go on from a mark. This passes over what it sends from before one. */
export class Cursor {
  #stamp: string;
  /** Read so far, of the messages that bear the stamp. */
  #readBytes = 0;
  /** Copied before, and yet to be read again. */
  #owedBytes: number;
  /** Until a message from then or later has come. */
  #sought: bigint | undefined;

  constructor(from: Mark | undefined) {
    this.#stamp = from?.stamp ?? "";
    this.#owedBytes = from?.bytes ?? 0;
    this.#sought = from && instantOf(from.stamp);
  }

  /** Undefined before any message. */
  get mark(): Mark | undefined {
    return this.#stamp === "" ? undefined : { stamp: this.#stamp, bytes: this.#readBytes + this.#owedBytes };
  }

  /** The mark's stamp, if a reader that starts later would go wrong: it has yet to be caught up with, or is in a long line. */
  get neededFrom(): string | undefined {
    const isCatchingUp = this.#sought === undefined && this.#owedBytes > 0;
    return isCatchingUp || this.#readBytes + this.#owedBytes >= PART_BYTES ? this.#stamp : undefined;
  }

  /** Gives the part of the next message that has yet to be copied. */
  take({ stamp, content }: Message): Buffer {
    if (this.#sought !== undefined) {
      const instant = instantOf(stamp);
      if (instant < this.#sought) return content.subarray(0, 0);
      // The marked message is too old to have been sent.
      if (instant > this.#sought) this.#owedBytes = 0;
      this.#sought = undefined;
    }
    if (stamp !== this.#stamp) [this.#stamp, this.#readBytes] = [stamp, 0];
    const repeated = Math.min(this.#owedBytes, content.length);
    this.#owedBytes -= repeated;
    this.#readBytes += content.length;
    return content.subarray(repeated);
  }
}
