// Keeps web pages from acting through their visitors' browsers, which reach agents that the pages' owners cannot.
import type { IncomingMessage } from "node:http";
import { isIP } from "node:net";
import { changesAnything, type OperationName } from "@drover/api";
import { DroverError, isLoopback, quote } from "@drover/base";

/** A browser shows no page another origin's answers, so what only reads needs no check. */
export function requireOwnPage(
  incoming: IncomingMessage,
  name: OperationName,
  allowed: readonly string[],
): void {
  const { origin } = incoming.headers;
  const onlyReads = incoming.method === "GET" && !changesAnything(name);
  if (onlyReads || isFromOwnPage(incoming) || allowed.some((one) => new URL(one).origin === origin)) return;
  throw new DroverError(
    "forbidden",
    `A page from ${origin ? quote(origin) : "another site"} cannot act on this agent.`,
    {
      hint: "If it is your own, list its origin in http_allowed_origins.",
    },
  );
}

/** Or from no page at all. No script can set either header. */
function isFromOwnPage({ headers, socket }: IncomingMessage): boolean {
  const { origin, host = "", "sec-fetch-site": site } = headers;
  if (site !== undefined) return site === "same-origin" || site === "none";
  if (origin === undefined) return true;
  if (!URL.canParse(origin)) return false;
  const page = new URL(origin);
  if (page.host !== host.toLowerCase()) return false;
  // The owner of a name can point it at the visitor's own machine, and its page is then of the "same" origin.
  const isByNumber = isIP(page.hostname.replace(/^\[|\]$/g, "")) !== 0;
  const couldBeRebound = page.protocol === "http:" && !isByNumber && !isLoopback(page.hostname);
  return !couldBeRebound || !isLoopback(socket.localAddress ?? "");
}
