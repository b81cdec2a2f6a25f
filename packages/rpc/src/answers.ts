// An answer of any length, and the input that flows against it.
//
// Its end is a message, and it is the side that opened the stream that then cancels it. gRPC's own end would wait
// behind what has not been read, and leave in memory what the opener has yet to send.
import { unlessAborted } from "@drover/base";
import { type Failure, toFailure } from "./failure.js";
import type { Stream } from "./network.js";

export type BodyPart =
  | { readonly Chunk: Uint8Array }
  | { readonly Failure: Failure }
  | { readonly End: Record<string, never> };

export interface InputPart {
  readonly Input: Uint8Array;
}

type Sender<T> = Pick<Stream<T, unknown>, "send" | "writable">;

/** No faster than it is read. */
export async function sendBody(
  stream: Sender<BodyPart>,
  body: () => AsyncIterable<Uint8Array>,
  signal: AbortSignal,
): Promise<void> {
  try {
    for await (const Chunk of body()) await sendPaced(stream, { Chunk }, signal);
    stream.send({ End: {} });
  } catch (error) {
    signal.throwIfAborted();
    stream.send({ Failure: toFailure(error) });
  }
}

/** Goes on in the background until the signal aborts. Input that breaks off does so with the call that it is for. */
export function passInput(
  stream: Sender<InputPart>,
  input: AsyncIterable<Uint8Array>,
  signal: AbortSignal,
): void {
  const pass = async (): Promise<void> => {
    for await (const Input of input) await sendPaced(stream, { Input }, signal);
  };
  pass().catch(() => {});
}

async function sendPaced<T>(stream: Sender<T>, message: T, signal: AbortSignal): Promise<void> {
  if (!stream.send(message)) await unlessAborted(stream.writable(), signal);
  signal.throwIfAborted();
}
