// The Network over gRPC.
import type { Readable, Writable } from "node:stream";
import type * as Grpc from "@grpc/grpc-js";
import { childOf, DroverError, errorStatuses, type Logger, once } from "@drover/base";
import { fromFailure, toFailure } from "./failure.js";
import { drover } from "./generated/messages.js";
import {
  type Codec,
  type Connection,
  ConnectionRefused,
  type Endpoint,
  type Listener,
  type Network,
  type Stream,
  TurnedAway,
} from "./network.js";
import { type Dialer, dialers } from "./transport/dialer.js";
import { type Admission, AtLimit, Gatekeeper, TURNED_AWAY_TRAILER } from "./transport/gatekeeper.js";
import type { Transport } from "./transport/settings.js";
import { CONNECTION_WINDOW_BYTES, widenWindows } from "./transport/windows.js";

const MAX_MESSAGE_BYTES = 64 << 20;
const FAILURE_TRAILER = "drover-failure-bin";

const CHANNEL_OPTIONS: Grpc.ChannelOptions = {
  "grpc.max_receive_message_length": MAX_MESSAGE_BYTES,
  "grpc.keepalive_time_ms": 10_000,
  "grpc.keepalive_timeout_ms": 20_000,
  "grpc.initial_reconnect_backoff_ms": 50,
  "grpc.max_reconnect_backoff_ms": 200,
  "grpc.enable_http_proxy": 0,
  "grpc.enable_retries": 0,
  "grpc.service_config_disable_resolution": 1,
  // Otherwise a new connection inherits the back-off, or the hang, of an old one to the same address.
  "grpc.use_local_subchannel_pool": 1,
  "grpc-node.flow_control_window": CONNECTION_WINDOW_BYTES,
  "grpc-node.max_session_memory": Number.MAX_SAFE_INTEGER,
};

/** Loads gRPC on demand: it takes 60 ms, and most commands never need it. */
export async function loadGrpc(): Promise<typeof Grpc> {
  const grpc = await import("@grpc/grpc-js");
  // Every failure also reaches us as an error, which we report in our own words.
  grpc.setLogVerbosity(grpc.logVerbosity.NONE);
  return grpc;
}

export async function grpcNetwork(log: Logger, transport: Transport = {}): Promise<Network> {
  const grpc = await loadGrpc();
  const newDialer = dialers(grpc, transport.tls);
  return {
    listen: (address, endpoints) => listen(grpc, address, endpoints, new Gatekeeper(transport), log),
    connect: (address, region) => connect(grpc, address, newDialer(region)),
  };
}

function connect(grpc: typeof Grpc, address: string, dialer: Dialer): Connection {
  const client = new grpc.Client(address, dialer.credentials, CHANNEL_OPTIONS);
  return {
    open({ path, request, response }, signal) {
      const call = client.makeBidiStreamRequest(path, serializer(request), (bytes) => response.decode(bytes));
      const cancel = (): void => call.cancel();
      if (signal.aborted) cancel();
      signal.addEventListener("abort", cancel, { once: true });
      call.once("status", () => signal.removeEventListener("abort", cancel));
      return streamOver(call, "status", (error): unknown =>
        signal.aborted ? signal.reason : fromStatus(error, address, dialer),
      );
    },
    close: () => client.close(),
  };
}

async function listen(
  grpc: typeof Grpc,
  address: string,
  endpoints: readonly Endpoint[],
  gatekeeper: Gatekeeper,
  log: Logger,
): Promise<Listener> {
  const server = new grpc.Server(CHANNEL_OPTIONS);
  const closing = childOf(new AbortController().signal).controller;

  const serve = async (served: Endpoint, call: Grpc.ServerDuplexStream<unknown, never>): Promise<void> => {
    let admission: Admission | undefined;
    const { controller, release } = childOf(closing.signal);
    const { signal } = controller;
    call.once("cancelled", () => controller.abort());
    try {
      const stream = streamOver<never, unknown>(call, "cancelled", (error): unknown =>
        signal.aborted ? signal.reason : error,
      );
      admission = gatekeeper.admit(call, served.method.callers);
      await served.handle(stream, { signal, address: call.getPeer(), exempt: admission.exempt });
      call.end();
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof DroverError))
        log.error({ err: error, method: served.method.path }, "a call failed");
      call.emit("error", toStatus(grpc, error));
    } finally {
      controller.abort();
      release();
      admission?.leave();
    }
  };

  for (const served of endpoints) {
    const { path, request, response } = served.method;
    const handler = (call: Grpc.ServerDuplexStream<unknown, never>): void => void serve(served, call);
    server.register(path, handler, serializer(response), (bytes) => request.decode(bytes), "bidi");
  }
  // The door speaks TLS, if there is any.
  const injector = server.createConnectionInjector(grpc.ServerCredentials.createInsecure());
  widenWindows(server);
  const door = await gatekeeper.open(address, log, (socket) => injector.injectConnection(socket));
  const shutDoor = once(() => void door.close());
  return {
    address: door.address,
    shut() {
      shutDoor();
      server.tryShutdown(() => {});
    },
    close() {
      shutDoor();
      closing.abort();
      server.forceShutdown();
    },
  };
}

function streamOver<Out, In>(
  call: Readable & Writable,
  endEvent: string,
  translate: (error: unknown) => unknown,
): Stream<Out, In> {
  let ended = false;
  let failure: unknown;
  let drained: { promise: Promise<void>; resolve: () => void } | undefined;
  const wake = (): void => {
    drained?.resolve();
    drained = undefined;
  };
  call.on("drain", wake);
  call.on("error", (error) => (failure ??= error));
  call.once(endEvent, () => {
    ended = true;
    wake();
  });
  return {
    send: (message) => !ended && call.writable && call.write(message),
    writable() {
      if (ended || !call.writableNeedDrain) return Promise.resolve();
      if (drained === undefined) {
        let resolve = (): void => {};
        drained = { promise: new Promise((settle) => (resolve = settle)), resolve };
      }
      return drained.promise;
    },
    async *[Symbol.asyncIterator]() {
      try {
        // Leaving the loop must not destroy the call: a server still has its status to send.
        yield* call.iterator({ destroyOnReturn: false }) as AsyncIterable<In>;
      } catch (error) {
        failure ??= error;
      }
      if (failure !== undefined) throw translate(failure);
    },
  };
}

export function serializer<Sent>(codec: Codec<Sent, unknown>): (message: Sent) => Buffer {
  return (message) => asBuffer(codec.encode(message).finish());
}

function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}

function toStatus(grpc: typeof Grpc, error: unknown): Partial<Grpc.StatusObject> {
  const failure = fromFailure(toFailure(error));
  const metadata = new grpc.Metadata();
  if (error instanceof AtLimit) metadata.set(TURNED_AWAY_TRAILER, "1");
  else metadata.set(FAILURE_TRAILER, asBuffer(drover.v1.Failure.encode(toFailure(failure)).finish()));
  return { code: errorStatuses[failure.code].grpc, details: failure.message, metadata };
}

function fromStatus(error: unknown, address: string, dialer: Dialer): DroverError {
  const { metadata, details = "the stream broke" } = error as Partial<Grpc.ServiceError>;
  const [trailer] = metadata?.get(FAILURE_TRAILER) ?? [];
  if (Buffer.isBuffer(trailer)) return fromFailure(drover.v1.Failure.decode(trailer));
  if (metadata?.get(TURNED_AWAY_TRAILER).length) return new TurnedAway(address, details);
  // gRPC keeps only the text of the socket's error.
  if (details.includes("ECONNREFUSED")) return new ConnectionRefused(address);
  // HTTP/2 promises that the peer has not looked at such a stream.
  if (details.includes("Stream refused by server")) return new TurnedAway(address, "It is stopping.");
  const objection = details.startsWith("No connection established") ? dialer.objection() : undefined;
  if (objection) return new TurnedAway(address, objection);
  return new DroverError("unavailable", `Lost the connection to ${address}: ${details}`, { cause: error });
}
