// As much of HTTP/1.1 as one request on its own connection needs. Node's client would add half to what a check costs, and
// refuses answers that Nomad takes, such as a shell script's with bare line feeds.
import { DroverError, quote, VERSION } from "@drover/base";
import { HTTP_TOKEN, isOneLine } from "@drover/model";
import { type HttpProbe, MOST_OUTPUT_BYTES } from "./prober.js";

/** Of a response, before the start of its body has come. */
const MOST_RESPONSE_BYTES = 128 << 10;
const SWITCHING_PROTOCOLS = 101;
const BODY_METHODS = new Set(["POST", "PUT", "PATCH"]);

export interface HttpResponse {
  readonly statusCode: number;
  /** Empty if it has none. */
  readonly location: string;
  /** The start of an error's. Any other status says all, and its body is not waited for. */
  readonly body: string;
}

export function requestText(url: URL, parts: Pick<HttpProbe, "method" | "headers" | "body">): string {
  const { method, body } = parts;
  if (!HTTP_TOKEN.test(method)) throw new DroverError("invalid", `${quote(method)} is not an HTTP method`);
  const lines = new Map([
    ["host", `Host: ${url.host}\r\n`],
    ["user-agent", `User-Agent: drover/${VERSION}\r\n`],
    ["connection", "Connection: close\r\n"],
  ]);
  for (const [name, values] of Object.entries(parts.headers)) {
    if (!HTTP_TOKEN.test(name) || !values.every(isOneLine))
      throw new DroverError(
        "invalid",
        `the header ${quote(name)} must have a plain name, and be on one line`,
      );
    if (values.length > 0) lines.set(name.toLowerCase(), values.map((one) => `${name}: ${one}\r\n`).join(""));
  }
  // How the body is framed is not the job's to say.
  lines.delete("transfer-encoding");
  if (body === "" && !BODY_METHODS.has(method)) lines.delete("content-length");
  else lines.set("content-length", `Content-Length: ${Buffer.byteLength(body)}\r\n`);
  return `${method} ${url.pathname}${url.search} HTTP/1.1\r\n${[...lines.values()].join("")}\r\n${body}`;
}

/** `received` has a character for each byte. Undefined while more is needed, and more can come. */
export function responseIn(received: string, method: string, hasEnded: boolean): HttpResponse | undefined {
  const isAll = hasEnded || received.length > MOST_RESPONSE_BYTES;
  let [head, rest, statusCode] = ["", received, 0];
  // Interim responses, such as early hints, come before the real one.
  while (statusCode < 200 && statusCode !== SWITCHING_PROTOCOLS) {
    if (!"HTTP/".startsWith(rest.slice(0, 5))) throw notHttp(rest);
    const gap = /\n\r?\n/.exec(rest);
    if (!gap && !isAll) return undefined;
    if (!gap)
      throw new DroverError("unavailable", hasEnded ? "the connection was closed" : "too many headers");
    [head, rest] = [rest.slice(0, gap.index), rest.slice(gap.index + gap[0].length)];
    statusCode = Number(/^HTTP\/\d\.\d +([1-9]\d\d)\b/.exec(head)?.[1]);
    if (!statusCode) throw notHttp(head);
  }
  if (statusCode < 400 || method === "HEAD")
    return { statusCode, location: statusCode < 300 ? "" : decoded(headerIn(head, "location")), body: "" };
  const { body, isWhole } = bodyIn(head, rest);
  if (!isWhole && !isAll && body.length < MOST_OUTPUT_BYTES) return undefined;
  return { statusCode, location: "", body: decoded(body.slice(0, MOST_OUTPUT_BYTES)) };
}

function bodyIn(head: string, rest: string): { body: string; isWhole: boolean } {
  if (!/chunked/i.test(headerIn(head, "transfer-encoding"))) {
    const length = Number(headerIn(head, "content-length") || Infinity);
    return { body: rest.slice(0, length), isWhole: rest.length >= length };
  }
  const sizeLine = /\r?\n?([\da-f]{1,8})(?![\da-f])[^\n]*\n/iy;
  let body = "";
  for (let found; body.length < MOST_OUTPUT_BYTES && (found = sizeLine.exec(rest));) {
    const size = Number.parseInt(found[1] as string, 16);
    if (size === 0) return { body, isWhole: true };
    body += rest.slice(sizeLine.lastIndex, (sizeLine.lastIndex += size));
  }
  return { body, isWhole: false };
}

function headerIn(head: string, name: string): string {
  return new RegExp(`\n${name}:([^\n]*)`, "i").exec(head)?.[1]?.replace(/^[ \t]+|\r$/g, "") ?? "";
}

function decoded(bytes: string): string {
  return Buffer.from(bytes, "latin1").toString();
}

function notHttp(start: string): DroverError {
  return new DroverError("unavailable", `the answer is not HTTP: ${quote(start.slice(0, 32))}`);
}
