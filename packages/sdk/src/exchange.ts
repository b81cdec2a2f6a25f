// One request and its response, over node:http: global fetch takes longer to load than most commands take to run.
import type { ClientRequest, IncomingHttpHeaders, IncomingMessage } from "node:http";
import { pipeline } from "node:stream";
import { text } from "node:stream/consumers";
import { changesAnything, type Operation, type OperationName, operations, urlOf } from "@drover/api";
import { type Dictionary, DroverError, quote } from "@drover/base";
import { baseOf, socketPathOf } from "./address.js";
import { cutOff, isTlsAlert, refusal, unreachable } from "./errors.js";
import type { Settings } from "./settings.js";

export const CONNECT_TIMEOUT_MS = 10_000;

export interface Call {
  readonly settings: Settings;
  readonly name: OperationName;
  readonly input: Dictionary<unknown>;
  readonly signal: AbortSignal | undefined;
}

export interface Response {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  /** Leaving it early closes the connection. */
  readonly body: AsyncIterable<Uint8Array>;
}

/** Rejects with a `DroverError`, or with the signal's reason. So does the body. */
export async function exchange(call: Call): Promise<Response> {
  const response = await send(call);
  const { statusCode = 0, headers } = response;
  const body = chunksOf(response, call);
  const isVerdict =
    operations[call.name].returns.isVerdict && headers["content-type"]?.startsWith("application/json");
  if (statusCode === 200 || statusCode === 204 || isVerdict) return { status: statusCode, headers, body };
  throw refusal(call.settings.address, statusCode, headers["x-drover-error"]?.toString(), await text(body));
}

async function send(call: Call): Promise<IncomingMessage> {
  const { address, token, tls } = call.settings;
  const { method, url, headers, payload } = encode(call);
  const { upload }: Operation = operations[call.name];
  const secure = address.protocol === "https:";
  const { request } = await (secure ? import("node:https") : import("node:http"));
  call.signal?.throwIfAborted();

  return new Promise((resolve, reject) => {
    const outgoing = request(baseOf(address), {
      socketPath: socketPathOf(address),
      method,
      path: pathAt(address, url),
      headers: {
        ...headers,
        ...(token !== undefined && { "X-Nomad-Token": token }),
        ...(payload !== undefined && { "Content-Type": upload?.contentType ?? "application/json" }),
        // Node frames the body of a DELETE only when told how.
        ...(typeof payload === "string" && { "Content-Length": Buffer.byteLength(payload) }),
      },
      signal: call.signal,
      timeout: CONNECT_TIMEOUT_MS,
      ...tls,
    });
    let connected = false;
    let answered = false;
    outgoing.on("socket", (socket) => {
      connected = outgoing.reusedSocket;
      if (!connected) socket.once(secure ? "secureConnect" : "connect", () => (connected = true));
    });
    // Once connected, silence is normal: blocking queries and followed logs wait.
    outgoing.on("timeout", () => connected || outgoing.destroy(new Error("timed out")));
    outgoing.on("response", (response) => {
      answered = true;
      resolve(response);
    });
    outgoing.on("error", (error) => {
      if (answered) return;
      // The agent may close an idle connection just as it is used again.
      if (outgoing.reusedSocket && !changesAnything(call.name)) resolve(send(call));
      else if (secure && !outgoing.reusedSocket && isTlsAlert(error)) reject(unreachable(address, error));
      else reject(connected || call.signal?.aborted ? failure(call, error) : unreachable(address, error));
    });
    if (typeof payload === "object" && Symbol.asyncIterator in payload) pour(payload, outgoing, reject);
    else outgoing.end(payload);
  });
}

/** An agent may be behind a proxy, under a path of its own. */
export function pathAt(address: URL, url: string): string {
  return baseOf(address).pathname.replace(/\/+$/, "") + url;
}

/** A failure to read `chunks` is the caller's own, so it is passed on as it is. */
function pour(
  chunks: AsyncIterable<Uint8Array>,
  outgoing: ClientRequest,
  fail: (error: unknown) => void,
): void {
  async function* source(): AsyncIterable<Uint8Array> {
    try {
      yield* chunks;
    } catch (error) {
      fail(error);
      throw error;
    }
  }
  // A refusal can come early, and then the rest is of no use.
  outgoing.once("response", (response) =>
    response.once("end", () => outgoing.writableEnded || outgoing.destroy()),
  );
  pipeline(source, outgoing, () => {});
}

type Payload = string | Uint8Array | AsyncIterable<Uint8Array>;

export function encode({ settings, name, input }: Call): {
  method: string;
  url: string;
  headers: Dictionary<string>;
  payload: Payload | undefined;
} {
  const operation: Operation = operations[name];
  const { upload } = operation;
  if (upload && !input[upload.name]) throw new DroverError("invalid", `${name} needs its ${upload.name}.`);
  const given = Object.entries(input).filter(([key, value]) => key !== upload?.name && value !== undefined);
  const params = given.filter(([key]) => Object.hasOwn(operation.params, key));
  const fields = given.filter(([key]) => !Object.hasOwn(operation.params, key));
  if (!operation.body && fields[0])
    throw new DroverError("invalid", `${name} has no parameter ${quote(fields[0][0])}.`);
  const { namespace, region } = settings;
  const headers: Record<string, string> = {};
  const inUrl = params.filter(([key, value]) => {
    const { header, write = String } = operation.params[key] ?? {};
    // Node sends headers as Latin-1.
    if (header) headers[header] = Buffer.from(write(value)).toString("latin1");
    return !header;
  });
  return {
    headers,
    ...urlOf(name, { namespace, region, ...Object.fromEntries(inUrl) }),
    payload: upload
      ? (input[upload.name] as Payload)
      : operation.body && JSON.stringify(Object.fromEntries(fields)),
  };
}

async function* chunksOf(response: AsyncIterable<Uint8Array>, call: Call): AsyncIterable<Uint8Array> {
  try {
    yield* response;
  } catch (error) {
    throw failure(call, error);
  }
}

function failure(call: Call, cause: unknown): unknown {
  return call.signal?.aborted
    ? call.signal.reason
    : cutOff(call.settings.address, cause, { changes: changesAnything(call.name) });
}
