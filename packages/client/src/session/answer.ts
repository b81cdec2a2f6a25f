import { withScope } from "@drover/base";
import { type Connection, nodeAnswer, toFailure } from "@drover/rpc";

/** Sends the answer to a server's call, no faster than it is read, until it is whole or the caller has gone. */
export function sendAnswer(
  connection: Connection,
  callId: string,
  body: (signal: AbortSignal) => AsyncIterable<Uint8Array>,
  parent: AbortSignal,
): Promise<void> {
  return withScope(parent, async (scope) => {
    const stream = connection.open(nodeAnswer, scope.signal);
    stream.send({ CallID: callId });
    scope.spawn("body", async (signal) => {
      try {
        for await (const Chunk of body(signal)) {
          if (!stream.send({ Chunk })) await stream.writable();
          signal.throwIfAborted();
        }
        stream.send({ End: {} });
      } catch (error) {
        signal.throwIfAborted();
        stream.send({ Failure: toFailure(error) });
      }
    });
    // The server is the one to end the stream: closing it here would drop what is still queued.
    for await (const _ of stream);
    scope.close();
  });
}
