// Which requests become websockets.
import type { IncomingMessage } from "node:http";
import { isInteractive, matchRoute } from "@drover/api";
import { DroverError } from "@drover/base";

export function opensSocket(incoming: IncomingMessage): boolean {
  const { method = "", url = "", headers } = incoming;
  if (headers.upgrade?.toLowerCase() !== "websocket") return false;
  try {
    return isInteractive(matchRoute(method, url).name);
  } catch {
    return false;
  }
}

/** For a request of an interactive operation that has not become one. */
export function needsSocket(): DroverError {
  return new DroverError("invalid", "This operation needs a websocket.", {
    hint: "A proxy on the way must pass on the Upgrade and Connection headers.",
  });
}
