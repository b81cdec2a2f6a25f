// From an HTTP request to an operation's.
import type { IncomingMessage } from "node:http";
import {
  matchRoute,
  MOST_BODY_BYTES,
  type Operation,
  operations,
  REPEAT_SEPARATOR,
  type Request,
} from "@drover/api";
import { type Dictionary, DroverError, lookUp } from "@drover/base";
import type { Roles } from "../roles.js";
import { requireOwnPage } from "./origins.js";

const NO_BODY = new Uint8Array();

/** Reads a request, unless a page from another origin made it. */
export async function admitRequest(
  { config, doorkeeper }: Roles,
  incoming: IncomingMessage,
): Promise<Request> {
  const request = await readRequest(incoming);
  try {
    requireOwnPage(incoming, request.name, config.HTTPAllowedOrigins);
    return request;
  } catch (refusal) {
    return doorkeeper.audited(request, () => Promise.reject(refusal));
  }
}

async function readRequest(incoming: IncomingMessage): Promise<Request> {
  const { url = "/", method = "GET" } = incoming;
  const mark = url.indexOf("?");
  const { name, params } = matchRoute(method, url);
  const operation: Operation = operations[name];
  const query = mark < 0 ? {} : readQuery(operation, new URLSearchParams(url.slice(mark + 1)));
  // A backup is too large to hold, and is read as it is passed on.
  const isRead = operation.body ?? (operation.upload && operation.kind !== "backup");
  const credentials = { Token: tokenIn(incoming), Source: incoming.socket.remoteAddress ?? "" };
  const body = isRead ? await readBody(incoming) : NO_BODY;
  return { name, params: { ...query, ...readHeaders(operation, incoming), ...params }, body, credentials };
}

/** Node reads headers as Latin-1. */
function readHeaders({ params }: Operation, { headers }: IncomingMessage): Dictionary<string> {
  const values: Record<string, string> = {};
  for (const key in params) {
    const name = params[key]?.header?.toLowerCase();
    if (name) values[key] = Buffer.from(String(headers[name] ?? ""), "latin1").toString();
  }
  return values;
}

export function tokenIn({ headers }: IncomingMessage): string {
  const own = headers["x-nomad-token"];
  if (typeof own === "string" && own !== "") return own;
  // Any other scheme is for a proxy on the way.
  return /^bearer\s+(\S+)$/i.exec(headers.authorization ?? "")?.[1] ?? "";
}

function readQuery({ params }: Operation, query: URLSearchParams): Dictionary<string> {
  const values = Object.fromEntries(query);
  for (const key in values)
    if (lookUp(params, key)?.repeats) values[key] = query.getAll(key).join(REPEAT_SEPARATOR);
  return values;
}

function readBody(incoming: IncomingMessage): Promise<Uint8Array> {
  return new Promise((resolve, reject) => {
    if (Number(incoming.headers["content-length"]) > MOST_BODY_BYTES) throw tooLarge();
    const chunks: Buffer[] = [];
    let length = 0;
    incoming.on("data", (chunk: Buffer) => {
      length += chunk.length;
      if (length <= MOST_BODY_BYTES) chunks.push(chunk);
      else reject(tooLarge());
    });
    incoming.on("end", () => resolve(Buffer.concat(chunks)));
    incoming.on("error", () => reject(new DroverError("invalid", "The request's body was cut short.")));
  });
}

function tooLarge(): DroverError {
  return new DroverError("too-large", `A request's body can be at most ${MOST_BODY_BYTES >> 20} MiB.`);
}
