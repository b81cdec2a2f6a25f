// How much a peer may send before it must hear back. HTTP/2's own 64 KiB for a whole connection would hold reports, and
// Raft's entries, to that much for each round trip, and heartbeats would wait behind them.
import type { Http2Server } from "node:http2";
import type { Server } from "@grpc/grpc-js";

export const CONNECTION_WINDOW_BYTES = 4 << 20;
const STREAM_WINDOW_BYTES = 1 << 20;

/** grpc-js has this option only for its clients, so it reaches inside. A test fails if that stops working. */
export function widenWindows(server: Server): void {
  const { http2Servers } = server as unknown as { http2Servers: ReadonlyMap<Http2Server, unknown> };
  for (const inner of http2Servers.keys()) {
    inner.updateSettings({ initialWindowSize: STREAM_WINDOW_BYTES });
    inner.on("session", (session) => session.setLocalWindowSize(CONNECTION_WINDOW_BYTES));
  }
}
