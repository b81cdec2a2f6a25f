// GET over HTTP. A URL's path and query may be secret, so errors name its origin at most.
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { unescape } from "node:querystring";
import { type Dictionary, messageOf, systemCode, VERSION } from "@drover/base";
import { byteLimit, type Chunks } from "../files/tree.js";
import type { Download } from "./download.js";
import { proxyAgentFor } from "./proxy.js";

const MOST_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];

export interface SizeLimit {
  readonly mostBytes: number;
  readonly complaint: string;
}

/** Nothing is sent until the first chunk is drawn. Headers and passwords go only to the origin of `first`. */
export async function* contentAt(first: URL, download: Download, limit: SizeLimit): Chunks {
  const own = { ...basicAuth(first), ...download.headers };
  let url = first;
  for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
    const response = await get(url, url.origin === first.origin ? own : basicAuth(url), download);
    try {
      const { statusCode = 0, headers } = response;
      if (statusCode === 200) {
        yield* bodyOf(response, limit);
        return;
      }
      if (!REDIRECTS.includes(statusCode) || !headers.location)
        throw new Error(`bad response code: ${statusCode}`);
      url = redirected(url, headers.location);
    } finally {
      response.destroy();
    }
  }
  throw new Error(`It was redirected more than ${MOST_REDIRECTS} times.`);
}

/** One request, on a connection of its own. The caller reads the response to its end, or destroys it. */
export async function get(
  url: URL,
  headers: Dictionary<string>,
  download: Download,
): Promise<IncomingMessage> {
  const { env, isInsecure, signal } = download;
  const options = {
    headers: { "user-agent": `drover/${VERSION}`, ...headers },
    agent: (await proxyAgentFor(url, env, signal)) ?? false,
    rejectUnauthorized: !isInsecure,
    signal,
  };
  const bare = Object.assign(new URL(url), { username: "", password: "" });
  return new Promise((resolve, reject) => {
    (url.protocol === "https:" ? https : http).get(bare, options, resolve).on("error", (cause) => {
      reject(new Error(`Cannot reach ${url.origin}: ${messageOf(cause) || systemCode(cause)}`, { cause }));
    });
  });
}

export async function* bodyOf(response: IncomingMessage, { mostBytes, complaint }: SizeLimit): Chunks {
  try {
    if (Number(response.headers["content-length"]) > mostBytes) throw new Error(complaint);
    yield* byteLimit(mostBytes, complaint)(response);
  } catch (cause) {
    if (systemCode(cause) !== "ECONNRESET") throw cause;
    throw new Error("The connection closed before the download was complete.", { cause });
  } finally {
    response.destroy();
  }
}

function redirected(from: URL, location: string): URL {
  const url = URL.canParse(location, from.href) ? new URL(location, from) : undefined;
  if (url && /^https?:$/.test(url.protocol)) return url;
  throw new Error("It was redirected to something other than an http:// or https:// URL.");
}

function basicAuth({ username, password }: URL): Dictionary<string> {
  if (username + password === "") return {};
  return {
    authorization: `Basic ${Buffer.from(`${unescape(username)}:${unescape(password)}`).toString("base64")}`,
  };
}
