import {
  childOf,
  type Dictionary,
  DroverError,
  hasCode,
  isAbort,
  type Logger,
  type UnixNanos,
  untilAborted,
} from "@drover/base";
import { type BodyPart, type InputPart, passInput, sendBody } from "../answers.js";
import { sharedMethod } from "../calls/batches.js";
import { fromFailure } from "../failure.js";
import { drover } from "../generated/messages.js";
import { type Connection, ConnectionRefused, type Endpoint, endpoint, method } from "../network.js";
import { recordCodec } from "../record-codec.js";

const { v1 } = drover;

/** An API request as it was received. Only the server that runs it parses it. */
export interface ForwardedOperation {
  readonly Name: string;
  /** Of the path and the query. */
  readonly Params: Dictionary<string>;
  readonly Body: Uint8Array;
  /** For a write, the same in every attempt. Empty asks the server to see it through to the leader. */
  readonly RequestID: string;
  readonly Deadline: UnixNanos;
}

export interface OperationAnswer {
  readonly Json: string;
  readonly Status: number;
  readonly Index: number;
  readonly NextToken: string;
  readonly KnownLeader: boolean;
  readonly LastContactMs: number;
  readonly NotFound: string;
}

export const PLAIN_ANSWER: OperationAnswer = {
  Json: "",
  Status: 200,
  Index: 0,
  NextToken: "",
  KnownLeader: true,
  LastContactMs: 0,
  NotFound: "",
};

export const forwardOperation = sharedMethod<ForwardedOperation, OperationAnswer>(
  "Operations/Forward",
  v1.ForwardCalls,
  v1.ForwardReplies,
);

export interface StreamRequest {
  readonly Name: string;
  readonly Params: Dictionary<string>;
  readonly Body: Uint8Array;
  /** Set between servers: answer only from a session held here. */
  readonly Direct: boolean;
}

/** The request, and then any input. */
export const streamOperation = method(
  "Operations/Stream",
  recordCodec<StreamRequest | InputPart>(v1.StreamRequest),
  recordCodec<BodyPart>(v1.StreamPart),
);

/**
 * The body of an operation that a node answers. Stopping early ends the stream. `input` is left alone until
 * the reader comes back for a second chunk, so several servers can be tried with it.
 */
export async function* streamFrom(
  connection: Connection,
  request: StreamRequest,
  signal: AbortSignal,
  input?: AsyncIterable<Uint8Array>,
): AsyncGenerator<Uint8Array, void> {
  const { controller, release } = childOf(signal);
  try {
    const stream = connection.open(streamOperation, controller.signal);
    stream.send(request);
    let unsent = input;
    for await (const part of stream) {
      if ("End" in part) return;
      if ("Failure" in part) throw fromFailure(part.Failure);
      yield part.Chunk;
      if (unsent) passInput(stream, unsent, controller.signal);
      unsent = undefined;
    }
  } finally {
    controller.abort();
    release();
  }
}

export function streamEndpoint(
  log: Logger,
  answer: (
    request: StreamRequest,
    input: AsyncIterable<Uint8Array>,
    signal: AbortSignal,
  ) => AsyncIterable<Uint8Array>,
): Endpoint {
  return endpoint(streamOperation, async (stream, { signal }) => {
    const messages = stream[Symbol.asyncIterator]();
    const first = await messages.next();
    if (first.done || "Input" in first.value) return;
    const request = first.value;

    async function* input(): AsyncIterable<Uint8Array> {
      for await (const message of { [Symbol.asyncIterator]: () => messages })
        if ("Input" in message) yield message.Input;
    }
    async function* body(): AsyncIterable<Uint8Array> {
      try {
        yield* answer(request, input(), signal);
      } catch (err) {
        if (!(err instanceof DroverError) && !isAbort(err, signal))
          log.error({ err, operation: request.Name }, "a call failed");
        throw err;
      }
    }
    await sendBody(stream, body, signal);
    await untilAborted(signal);
  });
}

/** For an operation that does something on its node: a stream that breaks does not say that it was not done. */
export function inDoubt(error: unknown): unknown {
  if (!hasCode(error, "unavailable") || error instanceof ConnectionRefused) return error;
  return new DroverError("outcome-unknown", error.message, { cause: error });
}
