// Carries an interactive operation over a websocket. It is loaded for the first of them.
import { type IncomingMessage, ServerResponse } from "node:http";
import {
  errorFrame,
  HEARTBEAT_FRAME,
  inputFrames,
  isInteractive,
  MOST_BODY_BYTES,
  parseParams,
  readInput,
  type Request,
  tokenInHandshake,
} from "@drover/api";
import {
  type Cancel,
  childOf,
  type Clock,
  DroverError,
  errorStatuses,
  invariant,
  messageOf,
  Notifier,
  present,
  Queue,
  unlessAborted,
  withDeadline,
} from "@drover/base";
import { type WebSocket, WebSocketServer } from "ws";
import type { Roles } from "../roles.js";
import { nodeStream } from "./node-stream.js";
import { admitRequest } from "./requests.js";
import { sendError } from "./responses.js";

const HANDSHAKE_TIMEOUT_MS = 10_000;
/** After this much silence, the kernel asks whether the caller's machine is still there. */
const KEEP_ALIVE_MS = 15_000;
const PROBE_MS = 1000;
/** The end of the output may still be on its way to a pager, and would be lost with the connection. */
const CLOSE_TIMEOUT_MS = 3_600_000;
const MOST_REASON_BYTES = 123;
const CLOSE_CODES = { done: 1000, refused: 1008, failed: 1011 };

export async function acceptSocket(
  roles: Roles,
  incoming: IncomingMessage,
  gone: AbortSignal,
): Promise<void> {
  const options = { noServer: true, maxPayload: MOST_BODY_BYTES, closeTimeout: CLOSE_TIMEOUT_MS };
  const socket = incoming.socket.setKeepAlive(true, KEEP_ALIVE_MS);
  const request = await admitRequest(roles, incoming).catch((refusal: unknown) =>
    refuseUpgrade(incoming, refusal),
  );
  if (!request) return;
  new WebSocketServer(options).handleUpgrade(incoming, socket, Buffer.of(), (accepted) => {
    const caller = new Caller(roles.clock, accepted, gone);
    converse(roles, request, caller).then(
      () => caller.dismiss(),
      (err: unknown) => {
        const cause: unknown = caller.signal.aborted ? caller.signal.reason : err;
        if (!caller.signal.aborted && !(err instanceof DroverError))
          roles.log.error({ err, path: incoming.url?.split("?")[0] }, "a request failed");
        caller.dismiss(cause instanceof DroverError ? cause : new DroverError("internal", messageOf(cause)));
      },
    );
  });
}

function refuseUpgrade(incoming: IncomingMessage, refusal: unknown): void {
  const { socket } = incoming;
  const response = Object.assign(new ServerResponse(incoming), { shouldKeepAlive: false });
  response.once("finish", () => socket.destroySoon()).assignSocket(socket);
  sendError(response, refusal);
}

async function converse(roles: Roles, request: Request, caller: Caller): Promise<void> {
  const { name, params, body, credentials: shown } = request;
  invariant(isInteractive(name), "only an interactive operation gets a websocket");
  const inHandshake = parseParams(name, params).ws_handshake ? await caller.handshake() : "";
  const credentials = shown && { ...shown, Token: inHandshake || shown.Token };
  for await (const frame of nodeStream(
    roles,
    { name, params, body, credentials, input: caller.input() },
    caller.signal,
  ))
    if (frame.length > 0) await caller.send(frame);
}

/** The far end of a websocket. It is read no faster than its input is taken. */
class Caller {
  /** Aborts when it has gone, has broken the protocol or has been dismissed. */
  readonly signal: AbortSignal;
  readonly #controller: AbortController;
  readonly #clock: Clock;
  readonly #socket: WebSocket;
  readonly #frames = new Queue<Uint8Array>();
  readonly #heard = new Notifier();
  /** Set while it is not read. */
  #cancelProbe: Cancel | undefined;

  constructor(clock: Clock, socket: WebSocket, gone: AbortSignal) {
    this.#clock = clock;
    this.#socket = socket;
    // It needs no release: `gone` is this connection's own.
    this.#controller = childOf(gone).controller;
    this.signal = this.#controller.signal;
    socket.on("error", (error) => this.#controller.abort(error));
    socket.on("message", (frame: Buffer) => {
      if (this.signal.aborted) return;
      this.#frames.push(frame);
      this.#heard.notify();
      if (!this.#cancelProbe) this.#pause();
    });
  }

  /** Gives the token in it. */
  async handshake(): Promise<string> {
    const reason = (): Error =>
      new DroverError("invalid", "No handshake came, although ws_handshake is set.");
    const deadline = { clock: this.#clock, signal: this.signal, timeoutMs: HANDSHAKE_TIMEOUT_MS, reason };
    return tokenInHandshake(await withDeadline(deadline, (inTime) => this.#next(inTime)));
  }

  /** Checked, cut to size and without heartbeats. */
  async *input(): AsyncIterable<Uint8Array> {
    try {
      for (;;) for (const input of readInput(await this.#next(this.signal))) yield* inputFrames(input);
    } catch (error) {
      this.#controller.abort(error);
      throw error;
    }
  }

  async send(frame: Uint8Array): Promise<void> {
    await unlessAborted(
      new Promise((sent) => this.#socket.send(frame, { binary: false }, sent)),
      this.signal,
    );
  }

  dismiss(error?: DroverError): void {
    this.#controller.abort();
    // Its own closing frame is behind whatever it has yet to say.
    this.#resume();
    if (!error) return this.#socket.close(CLOSE_CODES.done);
    this.#socket.send(errorFrame(error), { binary: false });
    const reason = Buffer.alloc(MOST_REASON_BYTES);
    const code = errorStatuses[error.code].http < 500 ? CLOSE_CODES.refused : CLOSE_CODES.failed;
    this.#socket.close(code, reason.subarray(0, reason.write(error.message)));
  }

  async #next(signal: AbortSignal): Promise<Uint8Array> {
    if (this.#frames.size === 0) this.#resume();
    await this.#heard.until(() => this.#frames.size > 0, signal);
    return present(this.#frames.shift(), "a frame has come");
  }

  /** A connection that is not read does not show that it has closed, except to one who writes to it. */
  #pause(): void {
    this.#socket.pause();
    this.#cancelProbe = this.#clock.after(PROBE_MS, () => {
      if (this.#socket.bufferedAmount === 0) this.#socket.send(HEARTBEAT_FRAME, { binary: false });
      this.#pause();
    });
  }

  #resume(): void {
    this.#cancelProbe?.();
    this.#cancelProbe = undefined;
    this.#socket.resume();
  }
}
