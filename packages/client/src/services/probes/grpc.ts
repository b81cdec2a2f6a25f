// One call of grpc.health.v1.Health/Check. A channel of grpc-js would bring its own resolver, proxies and retries,
// all of which a check must do without.
import { connect, type IncomingHttpHeaders } from "node:http2";
import type { Socket } from "node:net";
import { unescape } from "node:querystring";
import { DroverError, formatAddress } from "@drover/base";
import { overConnection } from "./dial.js";
import { type GrpcProbe, MOST_OUTPUT_BYTES } from "./prober.js";

const STATUSES = ["UNKNOWN", "SERVING", "NOT_SERVING", "SERVICE_UNKNOWN"];
/** A flag for compression, and the message's length. */
const PREFIX_BYTES = 5;
/** Each of the two messages has only a field 1. These are its tags, as text and as a number. */
const [SERVICE_TAG, STATUS_TAG] = [0x0a, 0x08];

export async function askHealth(probe: GrpcProbe, signal: AbortSignal): Promise<void> {
  const tls = probe.tls && { protocol: "h2" as const, ...probe.tls };
  const { headers, reply } = await overConnection(probe.target, tls, signal, (socket) => call(socket, probe));
  const { "grpc-status": code, "grpc-message": message = "" } = headers;
  if (code === undefined) throw new DroverError("unavailable", "the answer is not gRPC");
  if (code !== "0")
    throw new DroverError("unavailable", `gRPC error ${String(code)}: ${unescape(String(message))}`);
  const status = STATUSES[reply[PREFIX_BYTES] === STATUS_TAG ? (reply[PREFIX_BYTES + 1] ?? 0) : 0];
  if (status !== "SERVING") throw new DroverError("unavailable", `gRPC status ${status ?? "UNKNOWN"}`);
}

async function call(
  socket: Socket,
  { target, service, tls }: GrpcProbe,
): Promise<{ headers: IncomingHttpHeaders; reply: Buffer }> {
  const authority = formatAddress({ ...target, host: tls?.serverName || target.host });
  const session = connect(`${tls ? "https" : "http"}://${authority}`, { createConnection: () => socket });
  return new Promise((resolve, reject) => {
    let [headers, reply] = [{}, Buffer.alloc(0)];
    const note = (more: IncomingHttpHeaders): void => void (headers = { ...headers, ...more });
    session
      .on("error", reject)
      .request({
        ":method": "POST",
        ":path": "/grpc.health.v1.Health/Check",
        "content-type": "application/grpc",
        te: "trailers",
      })
      .on("error", reject)
      .on("response", note)
      .on("trailers", note)
      .on("data", (chunk: Buffer) => {
        if (reply.length < MOST_OUTPUT_BYTES) reply = Buffer.concat([reply, chunk]);
      })
      .on("close", () => resolve({ headers, reply }))
      .end(requestFor(service));
  });
}

function requestFor(service: string): Buffer {
  const name = Buffer.from(service);
  const length: number[] = [];
  for (let rest = name.length; rest > 0 || length.length === 0; rest >>= 7)
    length.push((rest & 0x7f) | (rest > 0x7f ? 0x80 : 0));
  const framed = Buffer.concat([Buffer.alloc(PREFIX_BYTES), Buffer.from([SERVICE_TAG, ...length]), name]);
  framed.writeUInt32BE(framed.length - PREFIX_BYTES, 1);
  return framed;
}
