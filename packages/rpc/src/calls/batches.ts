// Many calls share one stream, and those made together share a message: a unary call costs about a
// hundred times what a place in a batch does.
import type { Clock } from "@drover/base";
import type { Failure } from "../failure.js";
import { type Callers, type Method, method } from "../network.js";
import { type GeneratedMessage, recordCodec } from "../record-codec.js";

export interface Call<Request> {
  readonly ID: number;
  readonly Request: Request;
}

export interface Calls<Request> {
  readonly Calls: readonly Call<Request>[];
  /** Earlier calls whose answer nobody waits for any more. */
  readonly Abandoned: readonly number[];
}

export interface Reply<Response> {
  readonly ID: number;
  readonly Response: Response | null;
  readonly Failure: Failure | null;
}

export interface Replies<Response> {
  readonly Replies: readonly Reply<Response>[];
  /** The peer is stopping. No call that it has left unanswered has had any effect. */
  readonly IsLast?: boolean;
}

export type SharedMethod<Request, Response> = Method<
  Calls<Request>,
  Calls<Request>,
  Replies<Response>,
  Replies<Response>
>;

export function sharedMethod<Request, Response>(
  name: string,
  callers: Callers,
  calls: GeneratedMessage,
  replies: GeneratedMessage,
): SharedMethod<Request, Response> {
  return method(name, callers, recordCodec<Calls<Request>>(calls), recordCodec<Replies<Response>>(replies));
}

/**
 * A message holds at most this many items, and about this many bytes of the items that tell their size. A stream sends
 * only one in each turn of the event loop, so a busy process needs large ones.
 */
const MOST_ITEMS = 2048;
const MOST_BYTES = 1 << 20;

/** Gathers what is added during one turn of the event loop. */
export function batcher<T>(clock: Clock, send: (items: T[]) => void): (item: T, bytes?: number) => void {
  let items: T[] = [];
  let totalBytes = 0;
  let cancel = (): void => {};
  const flush = (): void => {
    const batch = items;
    [items, totalBytes] = [[], 0];
    cancel();
    send(batch);
  };
  return (item, bytes = 0) => {
    if (items.push(item) === 1) cancel = clock.soon(flush);
    totalBytes += bytes;
    if (items.length >= MOST_ITEMS || totalBytes >= MOST_BYTES) flush();
  };
}
