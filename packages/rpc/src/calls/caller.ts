import { childOf, type Clock, DroverError, hasCode, messageOf, whenAborted } from "@drover/base";
import { fromFailure } from "../failure.js";
import { type Connection, ConnectionRefused, type Stream } from "../network.js";
import { batcher, type Call, type Calls, type Replies, type SharedMethod } from "./batches.js";

/**
 * Makes calls to one peer, in order. A call rejects with the peer's own error, with "unavailable" if it
 * surely never arrived, and with "outcome-unknown" if the stream broke while it waited.
 */
export type Invoke<Request, Response> = (request: Request, signal: AbortSignal) => Promise<Response>;

export interface CallerOptions<Request, Response> {
  readonly connection: Connection;
  readonly method: SharedMethod<Request, Response>;
  readonly clock: Clock;
  /** Ends the stream. */
  readonly signal: AbortSignal;
  /** Roughly, in bytes, for requests that can be large. */
  readonly sizeOf?: (request: Request) => number;
}

/** The stream opens with the first call, and again with the first after a break. */
export function sharedCaller<Request, Response>(
  options: CallerOptions<Request, Response>,
): Invoke<Request, Response> {
  let line: Line<Request, Response> | undefined;
  return (request, signal) => {
    if (line === undefined || line.isBroken) line = new Line(options);
    return line.call(request, options.sizeOf?.(request) ?? 0, signal);
  };
}

interface Waiter<Response> {
  resolve(response: Response): void;
  reject(error: unknown): void;
}

class Line<Request, Response> {
  isBroken = false;
  readonly #stream: Stream<Calls<Request>, Replies<Response>>;
  readonly #waiting = new Map<number, Waiter<Response>>();
  readonly #send: (call: Call<Request> | number, bytes?: number) => void;
  #lastId = 0;

  constructor({ connection, method, clock, signal }: CallerOptions<Request, Response>) {
    const { controller, release } = childOf(signal);
    this.#stream = connection.open(method, controller.signal);
    this.#send = batcher(clock, (items) =>
      this.#stream.send({
        Calls: items.filter((item) => typeof item !== "number"),
        Abandoned: items.filter((item) => typeof item === "number"),
      }),
    );
    void this.#receive().finally(() => {
      controller.abort();
      release();
    });
  }

  call(request: Request, bytes: number, signal: AbortSignal): Promise<Response> {
    return new Promise((resolve, reject) => {
      signal.throwIfAborted();
      const id = ++this.#lastId;
      const abandon = (): void => {
        this.#waiting.get(id)?.reject(signal.reason);
        this.#send(id);
      };
      const settling =
        <T>(settle: (outcome: T) => void) =>
        (outcome: T): void => {
          this.#waiting.delete(id);
          stopWaiting();
          settle(outcome);
        };
      const stopWaiting = whenAborted(signal, abandon);
      this.#waiting.set(id, { resolve: settling(resolve), reject: settling(reject) });
      this.#send({ ID: id, Request: request }, bytes);
    });
  }

  async #receive(): Promise<void> {
    let cause: unknown = "the stream ended";
    try {
      for await (const { Replies: replies, IsLast } of this.#stream) {
        for (const { ID, Response: response, Failure } of replies) {
          if (Failure) this.#waiting.get(ID)?.reject(fromFailure(Failure));
          else this.#waiting.get(ID)?.resolve(response as Response);
        }
        if (IsLast) throw new ConnectionRefused("", "The server is stopping.");
      }
    } catch (error) {
      cause = error;
    }
    this.isBroken = true;
    const failure =
      cause instanceof ConnectionRefused || hasCode(cause, "forbidden")
        ? cause
        : new DroverError("outcome-unknown", `No answer came: ${messageOf(cause)}`, { cause });
    for (const waiter of this.#waiting.values()) waiter.reject(failure);
  }
}
