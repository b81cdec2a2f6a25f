// How agents reach each other. gRPC implements this in production, and memory does in simulations.
import { DroverError } from "@drover/base";

/** Who may call a method: only this region's servers, any of its agents, or the servers of any region. */
export type Callers = "servers" | "agents" | "regions";

export const ANY_REGION = "*";

/** One `rpc` of proto/, with its codecs. `Sent` types are what callers write; `Seen` types have defaults filled. */
export interface Method<
  RequestSent = never,
  RequestSeen = unknown,
  ResponseSent = never,
  ResponseSeen = unknown,
> {
  /** As in `/drover.v1.Raft/Exchange`. */
  readonly path: string;
  readonly callers: Callers;
  readonly request: Codec<RequestSent, RequestSeen>;
  readonly response: Codec<ResponseSent, ResponseSeen>;
}

export interface Codec<Sent, Seen> {
  encode(message: Sent): { finish(): Uint8Array };
  decode(bytes: Uint8Array): Seen;
}

/**
 * One end of a two-way stream. Iteration ends when the other end finishes. It throws that end's error,
 * "unavailable" if the connection breaks, or the signal's reason on abort.
 */
export interface Stream<Out, In> extends AsyncIterable<In> {
  /** Queues a message, or drops it if the stream has ended. False asks the sender to await `writable`. */
  send(message: Out): boolean;
  /** Resolves when the queue has drained or the stream has ended. */
  writable(): Promise<void>;
}

export interface Connection {
  /** Opens a stream that lives until the signal aborts or the server ends it. Failures show in iteration. */
  open<Out, In>(method: Method<Out, unknown, never, In>, signal: AbortSignal): Stream<Out, In>;
  close(): void;
}

export interface Caller {
  /** Aborts when the caller goes away or the listener closes. */
  readonly signal: AbortSignal;
  readonly address: string;
  /** Frees its connection from the limit for one address, if there is such a limit. */
  readonly exempt?: () => void;
}

export interface Endpoint {
  readonly method: Method;
  /** The stream ends when this settles; a rejection reaches the caller. */
  handle(stream: Stream<never, unknown>, caller: Caller): Promise<void>;
}

export interface Listener {
  /** With the port that was chosen, if 0 was asked for. */
  readonly address: string;
  /** Refuses new streams, and lets those that are open go on. */
  shut?(): void;
  /** Ends every stream at once. */
  close(): void;
}

export interface Network {
  listen(address: string, endpoints: readonly Endpoint[]): Promise<Listener>;
  /**
   * Connects on first use, and again after a break. A frozen peer is noticed late: use deadlines. `region` is the
   * one that the server there must belong to, if not this agent's.
   */
  connect(address: string, region?: string): Connection;
}

/** Nothing listens at the address: the peer is down, not merely slow or cut off. */
export class ConnectionRefused extends DroverError {
  constructor(address: string, message = `Nothing is listening at ${address}.`) {
    super("unavailable", message);
  }
}

/** The peer is up, but the call never reached it: the two disagree about TLS, or it is at a limit. */
export class TurnedAway extends ConnectionRefused {
  constructor(address: string, reason: string) {
    super(address, `Cannot call the server at ${address}. ${reason}`);
  }
}

export function method<A, B, C, D>(
  name: string,
  callers: Callers,
  request: Codec<A, B>,
  response: Codec<C, D>,
): Method<A, B, C, D> {
  return { path: `/drover.v1.${name}`, callers, request, response };
}

export function endpoint<In, Out>(
  served: Method<never, In, Out>,
  handle: (stream: Stream<Out, In>, caller: Caller) => Promise<void>,
): Endpoint {
  return { method: served, handle };
}
