import type { Socket } from "node:net";
import { DroverError, quote } from "@drover/base";
import { overConnection } from "./dial.js";
import { type HttpResponse, requestText, responseIn } from "./http-messages.js";
import type { HttpAnswer, HttpProbe } from "./prober.js";

const MOST_REDIRECTS = 10;
/** These were written for the service, and not for wherever it sends us. */
const FOR_ONE_HOST = /^(host|authorization|cookie)$/i;

type Hop = Omit<HttpProbe, "type" | "target">;

export async function request(probe: HttpProbe, signal: AbortSignal): Promise<HttpAnswer> {
  let hop: Hop = probe;
  for (let redirects = 0; redirects < MOST_REDIRECTS; redirects++) {
    const response = await send(hop, signal);
    const next = nextHop(hop, response);
    if (!next) return { statusCode: response.statusCode, body: response.body };
    hop = next;
  }
  throw new DroverError("unavailable", `stopped after ${MOST_REDIRECTS} redirects`);
}

function send(hop: Hop, signal: AbortSignal): Promise<HttpResponse> {
  const url = urlOf(hop.url);
  const isSecure = url.protocol === "https:";
  const target = {
    host: url.hostname.replace(/^\[|\]$/g, ""),
    port: Number(url.port || (isSecure ? 443 : 80)),
  };
  const tls = isSecure ? { protocol: "http/1.1" as const, ...hop.tls } : undefined;
  const text = requestText(url, hop);
  return overConnection(target, tls, signal, (socket) => exchange(socket, text, hop.method));
}

function urlOf(text: string, base?: string): URL {
  const url = URL.parse(text, base);
  if (url?.protocol === "http:" || url?.protocol === "https:") return url;
  throw new DroverError("invalid", `${quote(text)} is not an HTTP address`);
}

function exchange(socket: Socket, text: string, method: string): Promise<HttpResponse> {
  return new Promise((resolve, reject) => {
    let received = "";
    const read = (chunk?: Buffer): void => {
      try {
        const response = responseIn((received += chunk?.toString("latin1") ?? ""), method, !chunk);
        if (response) resolve(response);
      } catch (error) {
        reject(error);
      }
    };
    socket.on("data", read).on("end", read).write(text);
  });
}

/** As in Nomad, a redirect that asks for the body to be sent again is the answer. */
function nextHop(hop: Hop, { statusCode, location }: HttpResponse): Hop | undefined {
  const keepsMethod = statusCode === 307 || statusCode === 308;
  if (!location || (keepsMethod ? hop.body !== "" : ![301, 302, 303].includes(statusCode))) return undefined;
  const url = urlOf(location, hop.url);
  const next = {
    ...hop,
    url: url.href,
    body: "",
    method: keepsMethod || hop.method === "HEAD" ? hop.method : "GET",
  };
  if (url.hostname === new URL(hop.url).hostname) return next;
  const headers = Object.fromEntries(
    Object.entries(hop.headers).filter(([name]) => !FOR_ONE_HOST.test(name)),
  );
  return { ...next, headers, tls: { ...hop.tls, serverName: "" } };
}
