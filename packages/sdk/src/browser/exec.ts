// A command in a task, over the browser's WebSocket.
import type { ExecOutput, InputFrame, OutputFrame } from "@drover/api";
import { DroverError, systemClock } from "@drover/base";
import type { CommandInput } from "../drover.js";
import { fromBase64, toBase64 } from "./base64.js";
import { type BrowserCall, encode } from "./exchange.js";

/** Proxies close a connection that is silent for long. */
const HEARTBEAT_MS = 10_000;
const MOST_DATA_BYTES = 64 << 10;

export async function* execute(call: BrowserCall): AsyncIterable<ExecOutput> {
  const { stdin, sizes, command, ...params }: CommandInput & { command?: unknown } = call.input;
  const input = { ...params, command: JSON.stringify(command), ws_handshake: true };
  const socket = new WebSocket(call.origin.replace(/^http/, "ws") + encode({ ...call, input }).url);
  const close = (): void => socket.close();
  let cancelBeat = (): void => {};
  const send = (frame: InputFrame): void => {
    cancelBeat();
    if (socket.readyState !== socket.OPEN) return;
    socket.send(JSON.stringify(frame));
    cancelBeat = systemClock.after(HEARTBEAT_MS, () => send({}));
  };
  socket.addEventListener("open", () => {
    socket.send(JSON.stringify({ version: 1, auth_token: call.token }));
    Promise.all([sendSizes(sizes, send), sendInput(stdin, send)]).catch(close);
  });
  call.signal?.addEventListener("abort", close);
  try {
    for await (const { error, exited, result, ...flows } of framesFrom(socket)) {
      if (error) throw new DroverError(error.code, error.message, { hint: error.hint });
      for (const stream of ["stdout", "stderr"] as const)
        if (flows[stream]?.data) yield { stream, data: fromBase64(flows[stream].data) };
      if (!exited) continue;
      yield { exitCode: result?.exit_code ?? 0 };
      return;
    }
    call.signal?.throwIfAborted();
    throw new DroverError("outcome-unknown", "The connection was closed before the command ended.");
  } finally {
    call.signal?.removeEventListener("abort", close);
    cancelBeat();
    close();
  }
}

type Send = (frame: InputFrame) => void;

async function sendSizes(sizes: CommandInput["sizes"] = [], send: Send): Promise<void> {
  for await (const { rows, columns } of sizes) send({ tty_size: { height: rows, width: columns } });
}

async function sendInput(stdin: CommandInput["stdin"] = [], send: Send): Promise<void> {
  for await (const chunk of stdin instanceof Uint8Array ? [stdin] : stdin)
    for (let at = 0; at < chunk.length; at += MOST_DATA_BYTES)
      send({ stdin: { data: toBase64(chunk.subarray(at, at + MOST_DATA_BYTES)) } });
  send({ stdin: { close: true } });
}

async function* framesFrom(socket: WebSocket): AsyncIterable<OutputFrame> {
  const frames: string[] = [];
  let wake = (): void => {};
  socket.addEventListener("message", ({ data }) => {
    frames.push(data as string);
    wake();
  });
  socket.addEventListener("close", () => wake());
  while (frames.length > 0 || socket.readyState !== socket.CLOSED) {
    if (frames.length === 0) await new Promise<void>((resolve) => (wake = resolve));
    for (const frame of frames.splice(0)) yield JSON.parse(frame) as OutputFrame;
  }
}
