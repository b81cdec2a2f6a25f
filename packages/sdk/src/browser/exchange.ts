// One request and its response, over fetch.
import { fillRoute, type Signature, type UrlValue } from "@drover/api";
import { type Dictionary, DroverError } from "@drover/base";
import type { CallOptions } from "../drover.js";
import { refusal } from "../refusals.js";
import { fromBase64 } from "./base64.js";

export interface BrowserSettings {
  /** Of the agent. */
  readonly origin: string;
  /** Empty for none. */
  readonly token: string;
}

export interface BrowserCallOptions extends CallOptions {
  /** For a stream: something has come, if only a heartbeat. */
  readonly onHeard?: (() => void) | undefined;
  /** For a list that has another page: what to pass as `next_token`. */
  readonly onNextToken?: ((token: string) => void) | undefined;
}

export interface BrowserCall extends BrowserSettings, BrowserCallOptions {
  readonly name: string;
  readonly signature: Signature;
  readonly input: Dictionary<unknown>;
}

export async function ask(call: BrowserCall): Promise<unknown> {
  const response = await exchange(call);
  const nextToken = response.headers.get("X-Nomad-NextToken");
  // Headers are read as Latin-1, and a token can hold a job's ID.
  if (nextToken) call.onNextToken?.(new TextDecoder().decode(fromBase64(btoa(nextToken))));
  return response.status === 204 ? null : response.json().catch(failure(call));
}

export async function* bytes(call: BrowserCall): AsyncIterable<Uint8Array> {
  const reader = (await exchange(call)).body?.getReader();
  try {
    for (let read; (read = await reader?.read().catch(failure(call))) && !read.done;) {
      call.onHeard?.();
      yield read.value as Uint8Array;
    }
  } finally {
    reader?.cancel().catch(() => {});
  }
}

export function encode({ name, signature, input }: BrowserCall): {
  method: string;
  url: string;
  body?: string;
} {
  const given = (isParam: boolean): Dictionary<UrlValue> =>
    Object.fromEntries(
      Object.entries(input).filter(([key]) => signature.params.includes(key) === isParam),
    ) as Dictionary<UrlValue>;
  const body = signature.hasBody ? JSON.stringify(given(false)) : undefined;
  return { body, ...fillRoute(name, signature.route, given(true)) };
}

async function exchange(call: BrowserCall): Promise<Response> {
  const { origin, token, signal } = call;
  const { url, ...request } = encode(call);
  const headers: Record<string, string> = token === "" ? {} : { "X-Nomad-Token": token };
  // Answers can hold secrets. And a browser that may cache them makes equal requests wait for each other.
  const init = { ...request, headers, signal, cache: "no-store" } as const;
  const response = await fetch(origin + url, init).catch(failure(call));
  if (response.ok) return response;
  const said = await response.text().catch(failure(call));
  throw refusal(origin, response.status, response.headers.get("X-Drover-Error") ?? undefined, said);
}

/** A browser does not say how far a request got. */
function failure({ origin, signal, signature }: BrowserCall): (cause: unknown) => never {
  return (cause) => {
    signal?.throwIfAborted();
    const message = `No complete answer came from ${origin}.`;
    throw signature.changes
      ? new DroverError("outcome-unknown", message, {
          hint: "The change may or may not have been made.",
          cause,
        })
      : new DroverError("unavailable", message, { cause });
  };
}
