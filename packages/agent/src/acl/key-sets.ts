// Fetches the public keys that an identity provider publishes.
import { get as getPlain, type IncomingMessage } from "node:http";
import { get as getSecure } from "node:https";
import { type Clock, type Dictionary, isDictionary, messageOf, withDeadline } from "@drover/base";
import type { AuthConfig } from "@drover/model";
import type { JWK } from "jose";

/** For discovery and keys together: well within a write's deadline. */
const TIMEOUT_MS = 5000;
const MOST_BYTES = 1 << 20;
/** A JWT that names no key is tried on each. */
const MOST_KEYS = 100;

export function fetchKeys(clock: Clock, config: AuthConfig): Promise<JWK[]> {
  const reason = (): Error => new Error(`no answer within ${TIMEOUT_MS / 1000} s`);
  const patience = { clock, signal: new AbortController().signal, timeoutMs: TIMEOUT_MS, reason };
  return withDeadline(patience, async (signal) => {
    const authorities = [config.JWKSCACert, ...config.DiscoveryCaPem].filter(Boolean);
    const read = (url: string): Promise<Dictionary<unknown>> => fetchJson(new URL(url), authorities, signal);
    const { keys } = await read(config.JWKSURL || (await discover(config.OIDCDiscoveryURL, read)));
    if (!Array.isArray(keys) || keys.length > MOST_KEYS)
      throw new Error(`its "keys" are not a list of at most ${MOST_KEYS}`);
    return keys.filter(isDictionary);
  });
}

async function discover(url: string, read: (url: string) => Promise<Dictionary<unknown>>): Promise<string> {
  const base = url.replace(/\/$/, "");
  const { issuer, jwks_uri: keys } = await read(`${base}/.well-known/openid-configuration`);
  if (issuer !== base && issuer !== `${base}/`) throw new Error("its issuer is not the OIDCDiscoveryURL");
  if (typeof keys !== "string") throw new Error("its discovery document has no jwks_uri");
  if (isSecure(new URL(url)) && !isSecure(new URL(keys))) throw new Error("its jwks_uri is not https");
  return keys;
}

/** It follows no redirect: the operator has said where keys come from. */
async function fetchJson(url: URL, authorities: string[], signal: AbortSignal): Promise<Dictionary<unknown>> {
  const options = { signal, agent: false, ca: authorities.length > 0 ? authorities : undefined };
  let response: IncomingMessage | undefined;
  try {
    response = await new Promise<IncomingMessage>((resolve, reject) => {
      (isSecure(url) ? getSecure : getPlain)(url, options, resolve).on("error", reject);
    });
    if (response.statusCode !== 200) throw new Error(`it answered ${response.statusCode}`);
    const chunks: Buffer[] = [];
    let bytes = 0;
    for await (const chunk of response as AsyncIterable<Buffer>) {
      if ((bytes += chunk.length) > MOST_BYTES) throw new Error(`it is larger than ${MOST_BYTES >> 20} MiB`);
      chunks.push(chunk);
    }
    const json: unknown = JSON.parse(Buffer.concat(chunks).toString());
    if (!isDictionary(json)) throw new Error("it is not a JSON object");
    return json;
  } catch (cause) {
    throw new Error(`${url.origin}${url.pathname}: ${messageOf(signal.aborted ? signal.reason : cause)}`, {
      cause,
    });
  } finally {
    response?.destroy();
  }
}

function isSecure({ protocol }: URL): boolean {
  return protocol === "https:";
}
