// One request and its response, over node:http: global fetch takes longer to load than most commands take to run.
import type { ClientRequest, IncomingHttpHeaders, IncomingMessage } from "node:http";
import { pipeline } from "node:stream";
import { text } from "node:stream/consumers";
import { changesAnything, type Operation, type OperationName, operations, urlOf } from "@drover/api";
import { type Dictionary, DroverError, quote } from "@drover/base";
import { baseOf, isLocal, shown, socketPathOf } from "./address.js";
import { cutOff, isTlsAlert, unreachable } from "./errors.js";
import type { Pool } from "./pool.js";
import { refusal } from "./refusals.js";
import type { Settings } from "./settings.js";

export const CONNECT_TIMEOUT_MS = 10_000;

export interface Call {
  readonly settings: Settings;
  readonly pool: Pool;
  readonly name: OperationName;
  readonly input: Dictionary<unknown>;
  readonly signal: AbortSignal | undefined;
  readonly onLoss?: (() => void) | undefined;
}

export interface Response {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  /** Leaving it early closes the connection. */
  readonly body: AsyncIterable<Uint8Array>;
}

/** A request as it goes on the wire, but for what the settings add. */
export interface Message {
  readonly method: string;
  readonly url: string;
  readonly headers: Dictionary<string>;
  readonly payload: Payload | undefined;
  /** Whether sending it twice could do something twice. */
  readonly changes: boolean;
}

type Line = Omit<Call, "name" | "input">;

/** Rejects with a `DroverError`, or with the signal's reason. So does the body. */
export async function exchange(call: Call): Promise<Response> {
  const response = await deliver(call, encode(call));
  const { status, headers, body } = response;
  const isVerdict =
    operations[call.name].returns.isVerdict && headers["content-type"]?.startsWith("application/json");
  if (status === 200 || status === 204 || isVerdict) return response;
  throw refusal(
    shown(call.settings.address),
    status,
    headers["x-drover-error"]?.toString(),
    await text(body),
  );
}

/** Any status is an answer. */
export async function deliver(line: Line, message: Message): Promise<Response> {
  const response = await send(line, message);
  const { statusCode: status = 0, headers } = response;
  return { status, headers, body: chunksOf(response, line, message) };
}

export function credentialsOf({ token, httpAuth }: Settings): Dictionary<string> {
  return {
    ...(token !== undefined && { "X-Nomad-Token": token }),
    ...(httpAuth !== undefined && {
      Authorization: `Basic ${Buffer.from(httpAuth.includes(":") ? httpAuth : `${httpAuth}:`).toString("base64")}`,
    }),
  };
}

async function send(line: Line, message: Message): Promise<IncomingMessage> {
  const { settings, pool, signal } = line;
  const { address, tls } = settings;
  const { method, url, headers, payload, changes } = message;
  const secure = address.protocol === "https:";
  const { agent, request } = await pool.open();
  signal?.throwIfAborted();

  return new Promise((resolve, reject) => {
    const outgoing = request(baseOf(address), {
      agent,
      socketPath: socketPathOf(address),
      method,
      path: pathAt(address, url),
      headers: {
        ...credentialsOf(settings),
        // On one machine, packing costs more than it saves.
        ...(!isLocal(address) && { "Accept-Encoding": "gzip" }),
        // Node frames the body of a DELETE only when told how.
        ...(typeof payload === "string" && { "Content-Length": Buffer.byteLength(payload) }),
        ...headers,
      },
      signal,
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
      if (outgoing.reusedSocket && !changes) resolve(send(line, message));
      else if (secure && !outgoing.reusedSocket && isTlsAlert(error)) reject(unreachable(address, error));
      else reject(connected || signal?.aborted ? failure(line, message, error) : unreachable(address, error));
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

export function encode({ settings, name, input }: Call): Message {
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
  if (upload ?? operation.body) headers["Content-Type"] = upload?.contentType ?? "application/json";
  return {
    headers,
    changes: changesAnything(name),
    ...urlOf(name, { namespace, region, ...Object.fromEntries(inUrl) }),
    payload: upload
      ? (input[upload.name] as Payload)
      : operation.body && JSON.stringify(Object.fromEntries(fields)),
  };
}

async function* chunksOf(response: IncomingMessage, line: Line, message: Message): AsyncIterable<Uint8Array> {
  try {
    if (response.headers["content-encoding"] !== "gzip") yield* response;
    else yield* pipeline(response, (await import("node:zlib")).createGunzip(), () => {});
  } catch (error) {
    throw failure(line, message, error);
  }
}

function failure({ settings, signal }: Line, message: Message, cause: unknown): unknown {
  return signal?.aborted ? signal.reason : cutOff(settings.address, cause, message);
}
