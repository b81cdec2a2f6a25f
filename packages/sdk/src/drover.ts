// The client's type, derived from the table of operations: `jobs.read` there is `drover.jobs.read` here.
import type {
  InteractiveName,
  OperationName,
  operations,
  ParamsOf,
  ResultOf,
  TerminalSize,
  WrittenBodyOf,
} from "@drover/api";
import type { Dictionary, Duration } from "@drover/base";

export interface CallOptions {
  readonly signal?: AbortSignal | undefined;
  /** For a file or log that is streamed: some of it was cut off or rotated away before it could be sent. */
  readonly onLoss?: (() => void) | undefined;
}

export interface Answer<T> {
  readonly value: T;
  /** Pass it as `index` to wait for a newer answer. */
  readonly index: number;
  /** Pass it as `next_token` for the next page. Undefined on the last. */
  readonly nextToken: string | undefined;
}

/** What a command in a task is told while it runs. */
export interface CommandInput {
  /** Left out, it is empty. */
  readonly stdin?: Uint8Array | Iterable<Uint8Array> | AsyncIterable<Uint8Array> | undefined;
  /** With `tty`: the terminal's size at first, and after each change. */
  readonly sizes?: Iterable<TerminalSize> | AsyncIterable<TerminalSize> | undefined;
}

type Declared<N extends OperationName> = (typeof operations)[N]["params"];

type Needed<N extends OperationName> = {
  [K in keyof Declared<N>]: Declared<N>[K] extends { required: true } ? K : never;
}[keyof Declared<N>];

/** A duration is text, such as "30s". */
type Typed<T> = T extends Duration ? string : Exclude<T, null>;

type Body<N extends OperationName> = (typeof operations)[N] extends {
  upload: { name: infer Name extends string };
}
  ? { readonly [K in Name]: Uint8Array | AsyncIterable<Uint8Array> }
  : N extends InteractiveName
    ? CommandInput
    : WrittenBodyOf<N>;

/** Parameters and the body's fields, side by side. They cannot clash: only the latter have capitals. */
type Input<N extends OperationName, P = ParamsOf<N>> = Pick<P, Needed<N> & keyof P> & {
  // How a stream is framed and opened is the client's own business.
  readonly [K in Exclude<keyof P, Needed<N> | "plain" | "ws_handshake">]?: Typed<P[K]> | undefined;
} & (Body<N> extends undefined ? unknown : Body<N>);

export type Call<N extends OperationName, R, Options = CallOptions> = [Needed<N>, Body<N>] extends [
  never,
  undefined,
]
  ? (input?: Input<N>, options?: Options) => R
  : (input: Input<N>, options?: Options) => R;

interface Blocking<N extends OperationName> {
  readonly withMeta: Call<N, Promise<Answer<ResultOf<N>>>>;
  /** Yields the answer now, and again each time that it may have changed. */
  readonly watch: Call<N, AsyncIterable<ResultOf<N>>>;
}

type Paged<N extends OperationName> = "next_token" extends keyof Declared<N>
  ? ResultOf<N> extends readonly (infer Item)[]
    ? { /** Yields every item, a page at a time. */ readonly all: Call<N, AsyncIterable<Item>> }
    : unknown
  : unknown;

/** The operations whose answer is a stream. */
export type Streamed = {
  [N in OperationName]: ResultOf<N> extends Uint8Array | AsyncIterable<unknown> ? N : never;
}[OperationName];

/** What a call gives. */
export type Output<N extends OperationName> = N extends Streamed
  ? N extends OperationName<"feed"> | InteractiveName
    ? ResultOf<N>
    : AsyncIterable<Uint8Array>
  : Promise<ResultOf<N>>;

type Method<N extends OperationName> = Call<N, Output<N>> &
  (N extends OperationName<"read"> ? Blocking<N> & Paged<N> : unknown);

export type Family<N> = N extends `${infer F}.${string}` ? F : never;

export interface RawRequest {
  readonly method?: string | undefined;
  /** With its query, as in "/v1/jobs?prefix=w". */
  readonly path: string;
  readonly headers?: Dictionary<string> | undefined;
  readonly body?: string | Uint8Array | AsyncIterable<Uint8Array> | undefined;
}

export interface RawResponse {
  readonly status: number;
  readonly headers: Dictionary<string | string[] | undefined>;
  /** Read it to its end, or leave its loop, to free the connection. */
  readonly body: AsyncIterable<Uint8Array>;
}

export interface Client {
  readonly address: string;
  /** The one that calls use unless they name another. */
  readonly namespace: string;
  /** Undefined for the agent's own. */
  readonly region: string | undefined;
  /** A client for another namespace or region, on the same connections. */
  within(where: { readonly namespace?: string | undefined; readonly region?: string | undefined }): Drover;
  closeIdleConnections(): void;
  /** Any request, with the client's token and TLS settings. No status is an error. */
  request(request: RawRequest, options?: CallOptions): Promise<RawResponse>;
}

export type Drover = Client & {
  readonly [F in Family<OperationName>]: {
    readonly [N in OperationName as N extends `${F}.${infer Verb}` ? Verb : never]: Method<N>;
  };
};
