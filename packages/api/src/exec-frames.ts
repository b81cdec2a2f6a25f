// What a caller and a command in a task say to each other, and the JSON frames of Nomad's that carry it.
import { DroverError, type ErrorCode, isDictionary, isErrorCode } from "@drover/base";

export interface TerminalSize {
  readonly rows: number;
  readonly columns: number;
}

export type ExecInput =
  | { readonly stdin: Uint8Array }
  | { readonly closesStdin: true }
  | { readonly size: TerminalSize };

export type OutputName = "stdout" | "stderr";

/** The exit code comes last. */
export type ExecOutput =
  | { readonly stream: OutputName; readonly data: Uint8Array }
  | { readonly exitCode: number };

interface Flow {
  /** In base64. */
  readonly data?: string;
  readonly close?: boolean;
}

export interface InputFrame {
  readonly stdin?: Flow;
  readonly tty_size?: { readonly height: number; readonly width: number };
}

export interface OutputFrame extends Partial<Record<OutputName, Flow>> {
  readonly exited?: boolean;
  readonly result?: { readonly exit_code?: number };
  /** Not in Nomad, which has only the 123 bytes of a closing frame for this. */
  readonly error?: { readonly code: ErrorCode; readonly message: string; readonly hint?: string };
}

/** Queues between agents count frames, so this bounds what they hold. */
const MOST_DATA_BYTES = 64 << 10;
const LARGEST_SIDE = 0xffff;

/** Either side may send it at any time. */
export const HEARTBEAT_FRAME: Uint8Array = encode({});

export function* inputFrames(input: ExecInput): Iterable<Uint8Array> {
  if ("stdin" in input) for (const data of pieces(input.stdin)) yield encode({ stdin: { data } });
  else if ("size" in input)
    yield encode({ tty_size: { height: input.size.rows, width: input.size.columns } });
  else yield encode({ stdin: { close: true } });
}

export function* readInput(frame: Uint8Array): Iterable<ExecInput> {
  const { stdin, tty_size: size } = decode(frame);
  if (stdin != null) {
    const { data, close } = objectOf(stdin, "stdin");
    if (data != null) yield { stdin: bytesOf(data) };
    if (close === true) yield { closesStdin: true };
  }
  if (size != null) {
    const { height, width } = objectOf(size, "tty_size");
    yield { size: { rows: sideOf(height), columns: sideOf(width) } };
  }
}

export function* outputFrames(output: ExecOutput): Iterable<Uint8Array> {
  if ("exitCode" in output) yield encode({ exited: true, result: { exit_code: output.exitCode } });
  else for (const data of pieces(output.data)) yield encode({ [output.stream]: { data } });
}

export function closingFrame(stream: OutputName): Uint8Array {
  return encode({ [stream]: { close: true } });
}

export function errorFrame({ code, message, hint }: DroverError): Uint8Array {
  return encode({ error: { code, message, hint } });
}

/** Throws what an `errorFrame` holds. */
export function* readOutput(frame: Uint8Array): Iterable<ExecOutput> {
  const { exited, result, error, ...flows } = decode(frame) as OutputFrame;
  if (error)
    throw new DroverError(isErrorCode(error.code) ? error.code : "internal", error.message, {
      hint: error.hint,
    });
  for (const stream of ["stdout", "stderr"] as const)
    if (flows[stream]?.data) yield { stream, data: bytesOf(flows[stream].data) };
  if (exited) yield { exitCode: result?.exit_code ?? 0 };
}

export function tokenInHandshake(frame: Uint8Array): string {
  const { version, auth_token: token } = decode(frame);
  if (version !== 1)
    throw new DroverError(
      "invalid",
      'With ws_handshake, the first frame must be {"version":1,"auth_token":"..."}.',
    );
  return typeof token === "string" ? token : "";
}

function encode(frame: InputFrame | OutputFrame): Uint8Array {
  return Buffer.from(JSON.stringify(frame));
}

function decode(frame: Uint8Array): Readonly<Record<string, unknown>> {
  try {
    return objectOf(JSON.parse(bufferOver(frame).toString()), "A frame");
  } catch {
    throw new DroverError("invalid", "A frame must be a JSON object.");
  }
}

function* pieces(bytes: Uint8Array): Iterable<string> {
  for (let start = 0; start < bytes.length; start += MOST_DATA_BYTES)
    yield bufferOver(bytes).toString("base64", start, start + MOST_DATA_BYTES);
}

function objectOf(value: unknown, name: string): Readonly<Record<string, unknown>> {
  if (isDictionary(value)) return value;
  throw new DroverError("invalid", `${name} must be a JSON object.`);
}

function bytesOf(data: unknown): Uint8Array {
  // Node skips what is not base64, which would lose input in silence.
  const bytes = Buffer.from(typeof data === "string" ? data : "", "base64");
  if (typeof data === "string" && bytes.length === Buffer.byteLength(data, "base64")) return bytes;
  throw new DroverError("invalid", "A frame's data must be in base64.");
}

function sideOf(cells: unknown = 0): number {
  if (typeof cells === "number" && Number.isInteger(cells) && cells >= 0 && cells <= LARGEST_SIDE)
    return cells;
  throw new DroverError("invalid", `A terminal's height and width must be from 0 to ${LARGEST_SIDE}.`);
}

function bufferOver({ buffer, byteOffset, byteLength }: Uint8Array): Buffer {
  return Buffer.from(buffer, byteOffset, byteLength);
}
