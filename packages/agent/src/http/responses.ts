// From an operation's outcome to an HTTP response.
import { once } from "node:events";
import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from "node:http";
import { gzip } from "node:zlib";
import type { Answer } from "@drover/api";
import { type Clock, DroverError, errorStatuses, explain } from "@drover/base";

/** Users' text must never be taken for a page. */
const ALWAYS = { "X-Content-Type-Options": "nosniff" };

const FEED_PATIENCE_MS = 30_000;
/** Anything shorter fits one packet as it is. */
const SMALLEST_COMPRESSED = 1400;
/** Node goes through a text thrice to send it, which for a long one costs more than a copy. */
const SMALLEST_ENCODED = 64 << 10;

export function sendJson(
  response: ServerResponse,
  json: string,
  {
    status = 200,
    pretty = false,
    headers = {},
  }: { status?: number; pretty?: boolean; headers?: OutgoingHttpHeaders },
): void {
  if (status === 204) return void response.writeHead(status, headers).end();
  const text = pretty ? `${JSON.stringify(JSON.parse(json), null, 4)}\n` : json;
  send(response, status, { "Content-Type": "application/json", ...headers }, text);
}

export function sendText(response: ServerResponse, contentType: string, text: string): void {
  send(response, 200, { "Content-Type": contentType }, text);
}

export function headersOf({ Index, NextToken, KnownLeader, LastContactMs }: Answer): OutgoingHttpHeaders {
  if (Index === 0) return {};
  return {
    "X-Nomad-Index": Index,
    "X-Nomad-KnownLeader": String(KnownLeader),
    "X-Nomad-LastContact": LastContactMs,
    ...(NextToken !== "" && { "X-Nomad-NextToken": NextToken }),
  };
}

/** The status waits for the first chunk, so that an early failure is still an error response. */
export async function sendStream(
  response: ServerResponse,
  contentType: string,
  chunks: AsyncIterable<Uint8Array>,
  signal: AbortSignal,
): Promise<void> {
  const begin = (): void => {
    if (!response.headersSent)
      response.writeHead(200, { ...ALWAYS, "Content-Type": contentType }).flushHeaders();
  };
  for await (const chunk of chunks) {
    begin();
    if (chunk.length > 0 && !response.write(chunk)) await once(response, "drain", { signal });
  }
  begin();
  response.end();
}

/** A feed never ends by itself, so a reader that takes nothing for long is hung up on. */
export function sendFeed(
  clock: Clock,
  response: ServerResponse,
  chunks: AsyncIterable<Uint8Array>,
  signal: AbortSignal,
): Promise<void> {
  async function* whileRead(): AsyncIterable<Uint8Array> {
    for await (const chunk of chunks) {
      const cancel = clock.after(FEED_PATIENCE_MS, () => response.destroy());
      try {
        yield chunk;
      } finally {
        cancel();
      }
    }
  }
  return sendStream(response.setHeader("Cache-Control", "no-cache"), "application/json", whileRead(), signal);
}

export function sendError(response: ServerResponse, error: unknown, more: OutgoingHttpHeaders = {}): void {
  // Ending the body in the usual way would pass a part off as the whole.
  if (response.headersSent) return void response.destroy();
  const code = error instanceof DroverError ? error.code : "internal";
  const headers = { ...more, "Content-Type": "text/plain; charset=utf-8", "X-Drover-Error": code };
  send(response, errorStatuses[code].http, headers, explain(error));
}

function send(response: ServerResponse, status: number, headers: OutgoingHttpHeaders, text: string): void {
  const finish = (body: string | Buffer, more?: OutgoingHttpHeaders): void =>
    void response
      .writeHead(status, { "Content-Length": Buffer.byteLength(body), ...ALWAYS, ...headers, ...more })
      .end(body);
  if (text.length < SMALLEST_COMPRESSED || !acceptsGzip(response.req))
    return finish(text.length < SMALLEST_ENCODED ? text : Buffer.from(text));
  const Vary = [response.getHeader("Vary") ?? [], "Accept-Encoding"].flat().join(", ");
  // Off the main thread, and at the quickest level: JSON shrinks tenfold even so.
  gzip(text, { level: 1, chunkSize: 1 << 16 }, (error, packed) =>
    error ? finish(text) : finish(packed, { "Content-Encoding": "gzip", Vary }),
  );
}

function acceptsGzip({ headers }: IncomingMessage): boolean {
  return /(^|,)\s*gzip\s*(,|$|;\s*q=(?!0(\.0*)?\s*(,|$)))/i.test(headers["accept-encoding"] ?? "");
}
