// A command in a task, over a websocket. The library for those is loaded for the first.
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { type ExecInput, type ExecOutput, HEARTBEAT_FRAME, inputFrames, readOutput } from "@drover/api";
import { childOf, sleep, systemClock, unlessAborted } from "@drover/base";
import type { WebSocket } from "ws";
import { baseOf, shown, socketPathOf } from "./address.js";
import type { CommandInput } from "./drover.js";
import { cutOff, unreachable } from "./errors.js";
import { type Call, CONNECT_TIMEOUT_MS, credentialsOf, encode, pathAt } from "./exchange.js";
import { refusal } from "./refusals.js";

/** Proxies close a connection that is silent for long. */
const HEARTBEAT_MS = 10_000;

export async function* execute(call: Call): AsyncIterable<ExecOutput> {
  const { stdin = [], sizes = [], ...input }: CommandInput = call.input;
  const { address, tls } = call.settings;
  const url = baseOf(address).origin + pathAt(address, encode({ ...call, input }).url);
  const socketPath = socketPathOf(address);
  const { WebSocket, createWebSocketStream } = await import("ws");
  call.signal?.throwIfAborted();

  const socket = new WebSocket(url, {
    headers: credentialsOf(call.settings),
    handshakeTimeout: CONNECT_TIMEOUT_MS,
    perMessageDeflate: false,
    ...tls,
    ...(socketPath && { createConnection: () => connect(socketPath) }),
  });
  const frames = createWebSocketStream(socket, { readableObjectMode: true }).on("error", () => {});
  const { controller, release } = childOf(call.signal ?? new AbortController().signal);
  const { signal } = controller;
  signal.addEventListener("abort", () => frames.destroy());

  async function send(frame: Uint8Array): Promise<void> {
    await unlessAborted(new Promise((sent) => socket.send(frame, { binary: false }, sent)), signal);
  }
  async function say(what: ExecInput): Promise<void> {
    for (const frame of inputFrames(what)) await send(frame);
  }
  const speakers = {
    async sizes(): Promise<void> {
      for await (const size of sizes) await say({ size });
    },
    async stdin(): Promise<void> {
      for await (const chunk of stdin instanceof Uint8Array ? [stdin] : stdin) await say({ stdin: chunk });
      await say({ closesStdin: true });
    },
    async heartbeats(): Promise<void> {
      for (;;) {
        await sleep(systemClock, HEARTBEAT_MS, signal);
        await send(HEARTBEAT_FRAME);
      }
    },
  };

  try {
    await unlessAborted(opened(socket, address), signal);
    // A failure to read the input is the caller's own, so it is passed on as it is.
    for (const speak of Object.values(speakers)) speak().catch((error: unknown) => controller.abort(error));
    for await (const frame of untilBroken(frames))
      for (const output of readOutput(Buffer.from(frame))) {
        yield output;
        if ("exitCode" in output) return;
      }
    signal.throwIfAborted();
    throw cutOff(address, "the connection was closed before the command ended", { changes: true });
  } finally {
    controller.abort();
    release();
  }
}

function opened(socket: WebSocket, address: URL): Promise<void> {
  return new Promise((resolve, reject) => {
    socket.once("open", resolve);
    socket.once("error", (error) => reject(unreachable(address, error)));
    socket.once("unexpected-response", (_, response) => {
      const { statusCode = 0, headers } = response;
      text(response).then(
        (body) => reject(refusal(shown(address), statusCode, headers["x-drover-error"]?.toString(), body)),
        (error: unknown) => reject(unreachable(address, error)),
      );
    });
  });
}

/** The missing exit code tells of a break. */
async function* untilBroken(frames: AsyncIterable<string>): AsyncIterable<string> {
  try {
    yield* frames;
  } catch {
    return;
  }
}
