// Docker's Engine API. Each request has a connection of its own, so none is left over from a daemon that has restarted.
import { readFileSync } from "node:fs";
import {
  type ClientRequest,
  type IncomingMessage,
  request as plainRequest,
  type RequestOptions,
} from "node:http";
import { request as secureRequest } from "node:https";
import type { Socket } from "node:net";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import {
  type Clock,
  type Dictionary,
  DroverError,
  mapValues,
  messageOf,
  systemCode,
  withDeadline,
} from "@drover/base";
import type { Endpoint } from "./endpoint.js";

/** Minor versions of API 1. The oldest is Docker 20.10's. Requests mean the same in all of these. */
const [OLDEST, NEWEST] = [41, 47];
/** A busy daemon can take minutes over a container. */
const PATIENCE_MS = 300_000;
const KEEP_ALIVE_MS = 30_000;

/** For calls that have no caller to abort them. They still end at their deadline. */
export const UNHURRIED = new AbortController().signal;

export interface EngineRequest {
  readonly query?: Dictionary<string | number | boolean>;
  /** JSON, or a tar archive. */
  readonly body?: object | Readable;
  readonly headers?: Dictionary<string>;
}

/** There was no answer, or only part of one. The request may have taken effect. */
export class NoAnswer extends DroverError {
  constructor({ url }: Endpoint, reason: string) {
    super("unavailable", `Docker does not answer at ${url}: ${reason}.`);
  }
}

export class Refusal extends DroverError {
  readonly status: number;

  constructor(status: number, message: string) {
    super(status === 400 ? "invalid" : "unavailable", `Docker: ${message}`);
    this.status = status;
  }
}

export function isRefusal(error: unknown, ...statuses: number[]): error is Refusal {
  return error instanceof Refusal && statuses.includes(error.status);
}

/** For `catch`: these refusals give undefined. */
export function tolerate(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!isRefusal(error, ...statuses)) throw error;
    return undefined;
  };
}

type Route = `${"GET" | "POST" | "DELETE"} /${string}`;

export class Engine {
  readonly endpoint: Endpoint;
  readonly #clock: Clock;
  /** Forgotten when the daemon goes away, since another version may come back. */
  #version: number | undefined;

  constructor(clock: Clock, endpoint: Endpoint) {
    this.#clock = clock;
    this.endpoint = endpoint;
  }

  /** Gives the answer's JSON, if it has any. */
  call<T = void>(route: Route, signal: AbortSignal, request: EngineRequest = {}): Promise<T> {
    return this.within(PATIENCE_MS, signal, async (inTime) => {
      const text = (await buffer(await this.stream(route, inTime, request))).toString();
      return (text === "" ? undefined : JSON.parse(text)) as T;
    });
  }

  /** Gives the answer as it comes, for as long as it takes. Read it to its end, or break off. */
  async stream(
    route: Route,
    signal: AbortSignal,
    request: EngineRequest = {},
  ): Promise<AsyncIterable<Buffer>> {
    return this.#read(await this.#send(await this.#versioned(route, signal), signal, request), signal);
  }

  /** Takes over the connection, to speak with a process. The caller closes it. */
  hijack(route: Route, signal: AbortSignal, body: object): Promise<Socket> {
    const headers = { Connection: "Upgrade", Upgrade: "tcp" };
    return this.within(PATIENCE_MS, signal, async (inTime) => {
      const answer = await this.#send(await this.#versioned(route, inTime), inTime, { body, headers });
      if (answer.statusCode === 101) return answer.socket;
      answer.destroy();
      throw new Refusal(
        502,
        "something between the agent and the daemon does not pass on upgraded connections",
      );
    });
  }

  /** Settles on the newest version that both sides speak. */
  async negotiate(signal: AbortSignal): Promise<number> {
    const answer = (await this.#send("GET /_ping", signal, {})).resume();
    const offered = String(answer.headers["api-version"] ?? "unknown");
    const minor = Number(/^1\.(\d+)$/.exec(offered)?.[1]);
    if (minor >= OLDEST) return (this.#version = Math.min(minor, NEWEST));
    throw new DroverError(
      "unavailable",
      `Docker's API version is ${offered}; drover needs 1.${OLDEST} or later.`,
    );
  }

  within<T>(timeoutMs: number, signal: AbortSignal, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const reason = (): Error => new NoAnswer(this.endpoint, `nothing came for ${timeoutMs / 1000} s`);
    return withDeadline({ clock: this.#clock, signal, timeoutMs, reason }, work);
  }

  async #versioned(route: Route, signal: AbortSignal): Promise<string> {
    return route.replace(" ", ` /v1.${this.#version ?? (await this.negotiate(signal))}`);
  }

  async #send(
    route: string,
    signal: AbortSignal,
    { query, body, headers }: EngineRequest,
  ): Promise<IncomingMessage> {
    signal.throwIfAborted();
    const [method, path] = route.split(" ");
    const search = new URLSearchParams(mapValues(query ?? {}, String));
    const type = body instanceof Readable ? "application/x-tar" : "application/json";
    const answer = await new Promise<IncomingMessage>((resolve, reject) => {
      const request = this.#connect({
        method,
        path: `${path}?${search.toString()}`,
        headers: { ...(body && { "Content-Type": type }), ...headers },
        agent: false,
        signal,
      });
      request.on("error", reject).on("response", resolve);
      request.on("upgrade", (upgraded, socket, head) => {
        socket.unshift(head);
        resolve(upgraded);
      });
      request.setSocketKeepAlive(true, KEEP_ALIVE_MS);
      if (body instanceof Readable) body.on("error", (error) => request.destroy(error)).pipe(request);
      else request.end(body && JSON.stringify(body));
    }).catch((error: unknown) => this.#lost(error, signal));
    const { statusCode = 0 } = answer;
    if (statusCode < 400) return answer;
    throw new Refusal(statusCode, complaintIn((await buffer(this.#read(answer, signal))).toString()));
  }

  #connect(options: RequestOptions): ClientRequest {
    const { endpoint } = this;
    if ("socketPath" in endpoint) return plainRequest({ ...options, socketPath: endpoint.socketPath });
    if (!endpoint.tls) return plainRequest({ ...options, ...endpoint.address });
    // Read each time, so that they can be renewed under a running agent.
    const files = Object.entries(endpoint.tls).filter(([, path]) => path !== "");
    const pems = Object.fromEntries(files.map(([name, path]) => [name, readFileSync(path)]));
    return secureRequest({ ...options, ...endpoint.address, ...pems });
  }

  async *#read(answer: IncomingMessage, signal: AbortSignal): AsyncIterable<Buffer> {
    try {
      yield* answer;
    } catch (error) {
      this.#lost(error, signal);
    }
  }

  #lost(error: unknown, signal: AbortSignal): never {
    signal.throwIfAborted();
    this.#version = undefined;
    const isDenied = systemCode(error) === "EACCES";
    throw new NoAnswer(this.endpoint, isDenied ? "the agent's user may not use it" : messageOf(error));
  }
}

function complaintIn(text: string): string {
  try {
    return (JSON.parse(text) as { message: string }).message.trim();
  } catch {
    return text.trim().slice(0, 200);
  }
}
