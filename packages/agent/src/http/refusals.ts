// Answers to requests that never become operations: they are too many, too slow, or not HTTP.
import { type IncomingMessage, type ServerResponse, STATUS_CODES } from "node:http";
import type { Socket } from "node:net";
import { isOperation, matchRoute } from "@drover/api";
import { type Clock, type ErrorCode, systemCode } from "@drover/base";

export const MOST_HEADER_BYTES = 64 << 10;
/** How much of a body must come in each stretch of the listener's patience. */
const LEAST_BODY_BYTES = 16 << 10;
/** To close a connection that is still sending resets it, which can lose the answer. */
const LINGER_MS = 1000;
const CODES: Partial<Record<number, ErrorCode>> = {
  401: "forbidden",
  403: "forbidden",
  429: "unavailable",
  431: "too-large",
  503: "unavailable",
};

/** Writes a whole response, and closes the connection. */
export function refuse(clock: Clock, socket: Socket, status: number, text: string): void {
  if (!socket.writable) return;
  const code = CODES[status] ?? "invalid";
  const head = [
    `HTTP/1.1 ${status} ${STATUS_CODES[status]}`,
    "Connection: close",
    "Content-Type: text/plain; charset=utf-8",
    `Content-Length: ${Buffer.byteLength(text)}`,
    `X-Drover-Error: ${code}`,
  ];
  socket.resume().end(`${head.join("\r\n")}\r\n\r\n${text}`);
  // The rest of a slow request must not arrive and take effect after all.
  if (status === 408) socket.destroySoon();
  socket.once(
    "close",
    clock.after(LINGER_MS, () => socket.destroy()),
  );
}

/** For an error of Node's HTTP parser. */
export function refusalOf(error: Error, patienceMs: number): [status: number, text: string] {
  switch (systemCode(error)) {
    case "ERR_HTTP_REQUEST_TIMEOUT":
      return [408, `A request's headers must arrive within ${patienceMs / 1000} s.`];
    case "HPE_HEADER_OVERFLOW":
      return [431, `A request's URL and headers can be at most ${MOST_HEADER_BYTES >> 10} KiB.`];
    default:
      return [400, "The request is not valid HTTP."];
  }
}

/** Cuts off a body that trickles. One that keeps coming may take any time, and so may the answer. */
export function paceBody(
  clock: Clock,
  patienceMs: number,
  request: IncomingMessage,
  response: ServerResponse,
): void {
  const { socket, headers } = request;
  if (!headers["transfer-encoding"] && !Number(headers["content-length"])) return;
  let cancel = (): void => {};
  const watch = (): void => {
    const before = socket.bytesRead;
    cancel = clock.after(patienceMs, () => (cancel = clock.soon(() => judge(socket.bytesRead - before))));
  };
  const judge = (bytes: number): void => {
    if (request.complete || socket.destroyed) return;
    // What lies unread is the agent's own delay.
    if (bytes >= LEAST_BODY_BYTES || request.readableLength > 0) return watch();
    if (response.headersSent) return void socket.destroy();
    // A restore may pause for longer, and has a limit of its own.
    if (isBackup(request)) return watch();
    const pace = `${LEAST_BODY_BYTES >> 10} KiB in every ${patienceMs / 1000} s`;
    refuse(clock, socket, 408, `The request's body came too slowly: it must bring ${pace}.`);
  };
  watch();
  request.once("close", () => cancel());
}

function isBackup({ method = "", url = "" }: IncomingMessage): boolean {
  try {
    return isOperation(matchRoute(method, url).name, "backup");
  } catch {
    return false;
  }
}
