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
import {
  type Caller,
  type Connection,
  ConnectionRefused,
  type Endpoint,
  endpoint,
  method,
} from "../network.js";
import { recordCodec } from "../record-codec.js";

const { v1 } = drover;

export interface Credentials {
  readonly Token: string;
  readonly Source: string;
}

/** An API request as it was received. Only the server that runs it parses it. */
export interface ForwardedOperation {
  readonly Name: string;
  /** Of the path and the query. */
  readonly Params: Dictionary<string>;
  readonly Body: Uint8Array;
  readonly Credentials?: Credentials | undefined;
}

/** One attempt at a write, by the server that sees it through. */
export interface ForwardedWrite extends ForwardedOperation {
  /** The same in every attempt. */
  readonly RequestID: string;
  readonly Deadline: UnixNanos;
  /** That server has ACLs on, so the leader must apply them even if it has not. */
  readonly IsGuarded: boolean;
  /** Its deadline leaves time to consult other programs. */
  readonly IsPatient?: boolean;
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
  "agents",
  v1.ForwardCalls,
  v1.ForwardReplies,
);

export const forwardWrite = sharedMethod<ForwardedWrite, OperationAnswer>(
  "Operations/Write",
  "servers",
  v1.ForwardCalls,
  v1.ForwardReplies,
);

/** The request, and then any input. */
export const streamOperation = method(
  "Operations/Stream",
  "agents",
  recordCodec<ForwardedOperation | InputPart>(v1.StreamRequest),
  recordCodec<BodyPart>(v1.StreamPart),
);

/** Answered only from a session that the server holds. */
export const streamFromSession = method(
  "Operations/StreamFromSession",
  "servers",
  streamOperation.request,
  streamOperation.response,
);

type StreamMethod = typeof streamOperation;

/**
 * The body of an operation that a node answers. Stopping early ends the stream. `input` is left alone until
 * the reader comes back for a second chunk, so several servers can be tried with it.
 */
export async function* streamFrom(
  connection: Connection,
  called: StreamMethod,
  request: ForwardedOperation,
  signal: AbortSignal,
  input?: AsyncIterable<Uint8Array>,
): AsyncGenerator<Uint8Array, void> {
  const { controller, release } = childOf(signal);
  try {
    const stream = connection.open(called, controller.signal);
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
  served: StreamMethod,
  answer: (
    request: ForwardedOperation,
    input: AsyncIterable<Uint8Array>,
    caller: Caller,
  ) => AsyncIterable<Uint8Array>,
): Endpoint {
  return endpoint(served, async (stream, caller) => {
    const { signal } = caller;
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
        yield* answer(request, input(), caller);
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
