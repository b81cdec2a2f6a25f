// Another program's HTTP API, at one configured address.
import type { Dictionary } from "./dictionary.js";
import { DroverError } from "./errors.js";
import { quote } from "./text.js";

const LONGEST_QUOTATION = 400;

export interface HttpPeer {
  /** Throws "unavailable" if no whole reply comes, whether or not the request arrived. It follows no redirect. */
  send(request: PeerRequest, signal: AbortSignal): Promise<PeerReply>;
  close(): void;
}

export interface PeerRequest {
  readonly method: "GET" | "PUT" | "POST" | "DELETE";
  /** Already escaped. */
  readonly path: string;
  /** What is undefined is left out, here and in `headers`. */
  readonly query?: Dictionary<string | undefined> | undefined;
  readonly headers?: Dictionary<string | undefined>;
  /** Sent as JSON. */
  readonly body?: unknown;
  readonly timeoutMs: number;
}

export interface PeerReply {
  readonly status: number;
  /** By names in lower case. */
  readonly headers: Dictionary<string>;
  readonly text: string;
}

/** A reply that is no success. Only "unavailable" says that the same request may yet succeed. */
export class PeerRefusal extends DroverError {
  readonly status: number;
  /** How long the peer asked to be left alone, or 0. */
  readonly retryAfterMs: number;

  /** `said` is the peer's own account, which is cut short and kept to one line. */
  constructor(peerName: string, { status, headers }: PeerReply, said: string) {
    const shown = said
      .replace(/[\s\p{Cc}]+/gu, " ")
      .trim()
      .slice(0, LONGEST_QUOTATION);
    super(codeOf(status), `${peerName} answered ${status}${shown && `: ${shown}`}`);
    this.status = status;
    this.retryAfterMs = Math.min(Number(headers["retry-after"]) || 0, 300) * 1000;
  }
}

function codeOf(status: number): "forbidden" | "not-found" | "unavailable" | "invalid" {
  if (status === 401 || status === 403) return "forbidden";
  if (status === 404) return "not-found";
  return status >= 500 || [408, 412, 429].includes(status) ? "unavailable" : "invalid";
}

/** Null for an empty body. The parser's own errors quote the text, which may be secret. */
export function jsonIn(peerName: string, { text }: PeerReply): unknown {
  try {
    return text.trim() === "" ? null : JSON.parse(text);
  } catch {
    throw new DroverError("unavailable", `${peerName} answered with something that is not JSON`);
  }
}

/** Users' text as steps of a URL's path. Servers resolve `.` and `..`, which would lead to another endpoint. */
export function escapePath(path: string): string {
  const steps = Buffer.from(path).toString().split("/");
  if (steps.includes(".") || steps.includes(".."))
    throw new DroverError("invalid", `the path ${quote(path)} cannot have "." or ".." in it`);
  return steps.map(encodeURIComponent).join("/");
}
