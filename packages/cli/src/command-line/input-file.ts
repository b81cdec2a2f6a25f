// Files that a command line names.
import { createReadStream, readFileSync } from "node:fs";
import { DroverError, messageOf, quote, systemClock, systemCode } from "@drover/base";
import type { Terminal } from "../terminal/terminal.js";

export const STDIN = "-";
const DOWNLOAD_MS = 60_000;

const REASONS: Partial<Record<string, string>> = {
  ENOENT: "there is no such file",
  EISDIR: "it is a folder",
  EACCES: "permission denied",
};

export interface InputFile {
  /** For messages. */
  readonly name: string;
  readonly bytes: Uint8Array;
}

export function readFile(name: string): InputFile {
  try {
    return { name, bytes: readFileSync(name) };
  } catch (cause) {
    throw unreadable(name, cause);
  }
}

export async function readFileOrStdin(path: string, terminal: Terminal): Promise<InputFile> {
  return path === STDIN ? { name: "standard input", bytes: await terminal.readAll() } : readFile(path);
}

/** A file or standard input. It stops at the limit, however much more there is. */
export async function readSmallInput(path: string, mostBytes: number, terminal: Terminal): Promise<Buffer> {
  const chunks: AsyncIterable<Uint8Array> = path === STDIN ? terminal.input : createReadStream(path);
  let bytes = Buffer.alloc(0);
  try {
    for await (const chunk of chunks) {
      bytes = Buffer.concat([bytes, chunk]);
      if (bytes.length > mostBytes) break;
    }
  } catch (cause) {
    throw unreadable(path, cause);
  }
  if (bytes.length <= mostBytes) return bytes;
  const name = path === STDIN ? "Standard input" : quote(path);
  throw new DroverError("too-large", `${name} exceeds the maximum size of ${mostBytes} bytes.`);
}

function unreadable(name: string, cause: unknown): DroverError {
  const reason = REASONS[systemCode(cause) ?? ""] ?? messageOf(cause);
  return new DroverError("invalid", `Cannot read ${quote(name)}: ${reason}.`, { cause });
}

/** It stops past the limit, however much more there is. */
export async function download(url: string, mostBytes: number): Promise<InputFile> {
  const { origin, pathname, search, username, password } = new URL(url);
  const name = origin + pathname;
  const late = new AbortController();
  const cancel = systemClock.after(DOWNLOAD_MS, () => late.abort(new Error("it took too long")));
  try {
    const login = Buffer.from(`${decodeURIComponent(username)}:${decodeURIComponent(password)}`);
    const headers = username || password ? { Authorization: `Basic ${login.toString("base64")}` } : undefined;
    const response = await fetch(name + search, { ...(headers && { headers }), signal: late.signal });
    if (!response.ok) throw new Error(`the answer has status ${response.status}`);
    const chunks: Uint8Array[] = [];
    let length = 0;
    for await (const chunk of (response.body ?? []) as AsyncIterable<Uint8Array>) {
      chunks.push(chunk);
      if ((length += chunk.length) > mostBytes) break;
    }
    return { name, bytes: Buffer.concat(chunks) };
  } catch (error) {
    throw unreadable(name, (error as Error).cause ?? error);
  } finally {
    cancel();
  }
}
