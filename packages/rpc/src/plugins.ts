// The calling side of proto/driver.proto. Plugins are written in any language, so these are ordinary unary and
// server-streaming calls, and their errors are plain gRPC statuses.
import type * as Grpc from "@grpc/grpc-js";
import { DroverError, type ErrorCode } from "@drover/base";
import { drover } from "./generated/messages.js";
import { loadGrpc, serializer } from "./grpc.js";
import type { Codec, Method } from "./network.js";

export import pluginWire = drover.plugin.v1;

export const PLUGIN_PROTOCOL = 1;

function method<A, B, C, D>(name: string, request: Codec<A, B>, response: Codec<C, D>): Method<A, B, C, D> {
  return { path: `/drover.plugin.v1.${name}`, callers: "agents", request, response };
}

export const pluginMethods = {
  describe: method("Plugin/Describe", pluginWire.DescribeRequest, pluginWire.DescribeResponse),
  configure: method("Plugin/Configure", pluginWire.ConfigureRequest, pluginWire.ConfigureResponse),
  fingerprint: method("Plugin/Fingerprint", pluginWire.FingerprintRequest, pluginWire.FingerprintResponse),
  start: method("Driver/StartTask", pluginWire.StartTaskRequest, pluginWire.StartTaskResponse),
  recover: method("Driver/RecoverTask", pluginWire.RecoverTaskRequest, pluginWire.RecoverTaskResponse),
  inspect: method("Driver/InspectTask", pluginWire.InspectTaskRequest, pluginWire.InspectTaskResponse),
  wait: method("Driver/WaitTask", pluginWire.WaitTaskRequest, pluginWire.WaitTaskResponse),
  stop: method("Driver/StopTask", pluginWire.StopTaskRequest, pluginWire.StopTaskResponse),
  signal: method("Driver/SignalTask", pluginWire.SignalTaskRequest, pluginWire.SignalTaskResponse),
  destroy: method("Driver/DestroyTask", pluginWire.DestroyTaskRequest, pluginWire.DestroyTaskResponse),
  stats: method("Driver/TaskStats", pluginWire.TaskStatsRequest, pluginWire.TaskStatsResponse),
  reserve: method("Devices/Reserve", pluginWire.ReserveRequest, pluginWire.ReserveResponse),
};

/** What each gRPC status is thrown as. */
export type Meanings = Partial<Record<keyof typeof Grpc.status, ErrorCode>> & {
  readonly otherwise: ErrorCode;
};

const OF_DRIVERS: Meanings = {
  INVALID_ARGUMENT: "invalid",
  FAILED_PRECONDITION: "conflict",
  NOT_FOUND: "not-found",
  UNIMPLEMENTED: "wrong-method",
  otherwise: "outcome-unknown",
};

/** An aborted call throws its signal's reason. */
export interface PluginConnection {
  call<Out, In>(method: Method<Out, unknown, never, In>, request: Out, signal: AbortSignal): Promise<In>;
  follow<Out, In>(
    method: Method<Out, unknown, never, In>,
    request: Out,
    signal: AbortSignal,
  ): AsyncIterable<In>;
  close(): void;
}

const CHANNEL_OPTIONS: Grpc.ChannelOptions = {
  "grpc.default_authority": "localhost",
  "grpc.initial_reconnect_backoff_ms": 20,
  "grpc.max_reconnect_backoff_ms": 100,
  "grpc.enable_http_proxy": 0,
  "grpc.enable_retries": 0,
  "grpc.use_local_subchannel_pool": 1,
};

/** Connects on first use. */
export async function connectToPlugin(socketPath: string, meanings = OF_DRIVERS): Promise<PluginConnection> {
  const grpc = await loadGrpc();
  const client = new grpc.Client(`unix:${socketPath}`, grpc.credentials.createInsecure(), CHANNEL_OPTIONS);
  function failure(error: unknown, signal: AbortSignal): unknown {
    if (signal.aborted) return signal.reason;
    const { code = grpc.status.UNKNOWN, details, message } = error as Partial<Grpc.ServiceError>;
    const meaning = meanings[grpc.status[code] as keyof typeof Grpc.status] ?? meanings.otherwise;
    return new DroverError(meaning, details || message || "the call failed");
  }

  return {
    async call<Out, In>(
      { path, request, response }: Method<Out, unknown, never, In>,
      message: Out,
      signal: AbortSignal,
    ) {
      signal.throwIfAborted();
      let release: (() => void) | undefined;
      try {
        return await new Promise<In>((resolve, reject) => {
          const decode = (bytes: Buffer): In => response.decode(bytes);
          const call = client.makeUnaryRequest(path, serializer(request), decode, message, (error, answer) =>
            error ? reject(error) : resolve(answer as In),
          );
          release = cancelOnAbort(call, signal);
        });
      } catch (error) {
        throw failure(error, signal);
      } finally {
        release?.();
      }
    },
    async *follow<Out, In>(
      { path, request, response }: Method<Out, unknown, never, In>,
      message: Out,
      signal: AbortSignal,
    ) {
      signal.throwIfAborted();
      const call = client.makeServerStreamRequest(
        path,
        serializer(request),
        (bytes) => response.decode(bytes),
        message,
      );
      // Cancelling is reported as an error, after the loop has stopped listening.
      call.on("error", () => {});
      const release = cancelOnAbort(call, signal);
      try {
        yield* call as AsyncIterable<In>;
      } catch (error) {
        throw failure(error, signal);
      } finally {
        release();
        call.cancel();
      }
    },
    close: () => client.close(),
  };
}

function cancelOnAbort(call: { cancel(): void }, signal: AbortSignal): () => void {
  const cancel = (): void => call.cancel();
  signal.addEventListener("abort", cancel, { once: true });
  return () => signal.removeEventListener("abort", cancel);
}
