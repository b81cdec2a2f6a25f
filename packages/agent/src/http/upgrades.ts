// Which requests become websockets.
import type { IncomingMessage } from "node:http";
import { isInteractive, matchRoute } from "@drover/api";
import { DroverError, quote } from "@drover/base";

export function opensSocket(incoming: IncomingMessage): boolean {
  const { method = "", url = "", headers } = incoming;
  if (headers.upgrade?.toLowerCase() !== "websocket" || isFromOtherSite(incoming)) return false;
  try {
    return isInteractive(matchRoute(method, url).name);
  } catch {
    return false;
  }
}

/** For a request of an interactive operation that has not become one. */
export function whyNoSocket(incoming: IncomingMessage): DroverError {
  return isFromOtherSite(incoming)
    ? new DroverError(
        "forbidden",
        `A page from ${quote(incoming.headers.origin ?? "")} cannot run commands here.`,
      )
    : new DroverError("invalid", "This operation needs a websocket.", {
        hint: "A proxy on the way must pass on the Upgrade and Connection headers.",
      });
}

/** Browsers let any page open a websocket to any address, but they say which page it is. */
function isFromOtherSite({ headers: { origin, host = "" } }: IncomingMessage): boolean {
  if (origin === undefined) return false;
  return !URL.canParse(origin) || new URL(origin).host !== host.toLowerCase();
}
