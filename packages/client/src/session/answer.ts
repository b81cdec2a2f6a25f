import { Notifier, withScope } from "@drover/base";
import { type Connection, nodeAnswer, sendBody } from "@drover/rpc";

/** Sends the answer to a server's call, no faster than it is read, until the signal aborts or the stream ends. */
export function sendAnswer(
  connection: Connection,
  callId: string,
  body: (input: AsyncIterable<Uint8Array>, signal: AbortSignal) => AsyncIterable<Uint8Array>,
  parent: AbortSignal,
): Promise<void> {
  return withScope(parent, async (scope) => {
    const stream = connection.open(nodeAnswer, scope.signal);
    const input = new Handover<Uint8Array>(scope.signal);
    stream.send({ CallID: callId });
    scope.spawn("body", (signal) => sendBody(stream, () => body(input, signal), signal));
    // Not closed at the body's end: that would drop what is still queued.
    for await (const { Input } of stream) await input.give(Input);
    scope.close();
  });
}

/** Holds one item, until its reader has taken it. */
class Handover<T> implements AsyncIterable<T> {
  readonly #signal: AbortSignal;
  readonly #changed = new Notifier();
  readonly #held: T[] = [];

  constructor(signal: AbortSignal) {
    this.#signal = signal;
  }

  async give(item: T): Promise<void> {
    this.#held.push(item);
    this.#changed.notify();
    await this.#changed.until(() => this.#held.length === 0, this.#signal);
  }

  async *[Symbol.asyncIterator](): AsyncIterator<T> {
    for (;;) {
      await this.#changed.until(() => this.#held.length > 0, this.#signal);
      yield* this.#held.splice(0);
      this.#changed.notify();
    }
  }
}
