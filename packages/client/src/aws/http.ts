// One request to AWS, and what its failure says about whether it took effect.
import { type Clock, isDictionary, messageOf, systemCode, whenAborted, withDeadline } from "@drover/base";

export const REQUEST_TIMEOUT_MS = 8000;

/** These come before a byte of the request has been sent. */
const NEVER_CONNECTED = ["ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT"];
const LONGEST_QUOTATION = 400;

export interface HttpRequest {
  readonly method: "GET" | "PUT" | "POST";
  readonly url: URL;
  readonly headers?: Record<string, string>;
  readonly body?: string;
}

export interface HttpReply {
  readonly status: number;
  readonly text: string;
}

export class NoReplyError extends Error {
  readonly mayHaveArrived: boolean;

  constructor(message: string, mayHaveArrived: boolean) {
    super(message);
    this.mayHaveArrived = mayHaveArrived;
  }
}

/** `sign` gives the headers to send instead. No redirect is followed, so a secret goes only where it was meant to. */
export function send(
  clock: Clock,
  request: HttpRequest & { readonly sign?: () => Promise<Headers> },
  signal: AbortSignal,
): Promise<HttpReply> {
  const { method, url, body = null, sign } = request;
  const reason = (): Error =>
    new NoReplyError(`${url.origin} did not answer within ${REQUEST_TIMEOUT_MS / 1000}s`, true);
  return withDeadline({ clock, signal, timeoutMs: REQUEST_TIMEOUT_MS, reason }, async (inTime) => {
    const headers = sign ? await sign() : (request.headers ?? {});
    // `fetch` takes only a native signal.
    const native = new AbortController();
    whenAborted(inTime, () => native.abort());
    try {
      inTime.throwIfAborted();
      const response = await fetch(url, { method, headers, body, redirect: "manual", signal: native.signal });
      return { status: response.status, text: await response.text() };
    } catch (error) {
      inTime.throwIfAborted();
      const cause = error instanceof Error ? error.cause : undefined;
      const code = systemCode(cause);
      // An error with no cause is fetch's complaint about the request, and may quote a secret header.
      const problem = code ?? (cause ? messageOf(cause) : "the request is malformed");
      throw new NoReplyError(`cannot reach ${url.origin}: ${problem}`, !NEVER_CONNECTED.includes(code ?? ""));
    }
  });
}

/** Undefined for anything but a JSON object. The parser's own errors quote the text, which may be secret. */
export function jsonObject(text: string): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isDictionary(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** AWS's words, fit to show. After its first line, a complaint about a signature repeats the session token. */
export function quotable(text: string): string {
  const [line = ""] = text.trim().split("\n", 1);
  return line.slice(0, LONGEST_QUOTATION).replace(/\p{Cc}/gu, " ");
}
