import { once } from "node:events";
import type { Agent, IncomingMessage } from "node:http";
import { formatAddress, parseAddress } from "../address.js";
import type { Clock } from "../clock.js";
import type { Dictionary } from "../dictionary.js";
import { DroverError, messageOf, systemCode } from "../errors.js";
import type { HttpPeer, PeerReply, PeerRequest } from "../http-peer.js";
import { withDeadline } from "../scope.js";
import { quote } from "../text.js";
import type { TlsOptions } from "./tls-files.js";

const LARGEST_REPLY_BYTES = 64 << 20;

export type PeerAddress = { readonly usesTls: boolean } & (
  | { readonly host: string; readonly port: number }
  | { readonly socketPath: string }
);

/** Reads `host[:port]`, with or without `http://` or `https://` before it, and `unix:///path`. */
export function parsePeerAddress(text: string, usual: { port: number; usesTls: boolean }): PeerAddress {
  const [, scheme, rest = ""] = /^(?:([a-z]+):\/\/)?(.*)$/is.exec(text.trim()) ?? [];
  if (scheme === "unix" && rest !== "") return { usesTls: false, socketPath: rest };
  if (scheme !== undefined && !/^https?$/i.test(scheme))
    throw new DroverError("invalid", `${quote(text)} is not an address of http://, https:// or unix://.`);
  const usesTls = scheme === undefined ? usual.usesTls : usual.usesTls || scheme.length === 5;
  const port = scheme === undefined ? usual.port : usesTls ? 443 : 80;
  return { usesTls, ...parseAddress(rest.replace(/\/+$/, ""), port) };
}

export function formatPeerAddress(address: PeerAddress): string {
  if ("socketPath" in address) return `unix://${address.socketPath}`;
  return `${address.usesTls ? "https" : "http"}://${formatAddress(address)}`;
}

/** `name` is what errors call it. Nothing is dialled until the first request. */
export function httpPeer(clock: Clock, name: string, address: PeerAddress, tls: TlsOptions): HttpPeer {
  const { usesTls, ...place } = address;
  const at = `${name} at ${formatPeerAddress(address)}`;
  let agent: Agent | undefined;

  async function exchange(request: PeerRequest, signal: AbortSignal, isRetry = false): Promise<PeerReply> {
    const protocol = await (usesTls ? import("node:https") : import("node:http"));
    // Idle connections count against a peer's limit for each client, as those that wait for a change do.
    agent ??= new protocol.Agent({ keepAlive: true, maxFreeSockets: 4, timeout: 30_000, ...tls });
    const body = request.body === undefined ? undefined : JSON.stringify(request.body);
    const query = new URLSearchParams(defined(request.query)).toString();
    const outgoing = protocol.request({
      ...place,
      agent,
      signal,
      method: request.method,
      path: query ? `${request.path}?${query}` : request.path,
      headers: defined({ "content-type": body && "application/json", ...request.headers }),
    });
    // The reply's own stream tells of a failure that comes after its head.
    outgoing.on("error", () => {});
    try {
      const [incoming] = (await once(outgoing.end(body), "response")) as [IncomingMessage];
      const headers = incoming.headers as Dictionary<string>;
      return { status: incoming.statusCode ?? 0, headers, text: await textOf(incoming, at) };
    } catch (error) {
      // The peer closed an idle connection just as it was taken up.
      const wasStale = outgoing.reusedSocket && systemCode(error) === "ECONNRESET";
      if (wasStale && request.method === "GET" && !isRetry) return exchange(request, signal, true);
      throw error;
    }
  }

  return {
    send(request, signal) {
      const { timeoutMs } = request;
      const reason = (): Error =>
        new DroverError("unavailable", `${at} did not answer within ${Math.round(timeoutMs) / 1000}s`);
      return withDeadline({ clock, signal, timeoutMs, reason }, (inTime) =>
        exchange(request, inTime).catch((error: unknown) => {
          inTime.throwIfAborted();
          if (error instanceof DroverError) throw error;
          if (systemCode(error) === "ERR_INVALID_CHAR")
            throw new DroverError(
              "invalid",
              `a token or a name for ${name} has a character that HTTP forbids`,
            );
          const problem = messageOf(error).trim() || systemCode(error);
          throw new DroverError("unavailable", `cannot reach ${at}: ${problem}`);
        }),
      );
    },
    close: () => agent?.destroy(),
  };
}

async function textOf(incoming: IncomingMessage, at: string): Promise<string> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of incoming as AsyncIterable<Buffer>) {
    if ((bytes += chunk.length) > LARGEST_REPLY_BYTES)
      throw new DroverError("too-large", `${at} answered with more than ${LARGEST_REPLY_BYTES >> 20} MiB`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

function defined(values: Dictionary<string | undefined> = {}): Record<string, string> {
  return Object.fromEntries(
    Object.entries(values).filter((entry): entry is [string, string] => entry[1] !== undefined),
  );
}
