// Where an agent is: a URL of HTTP, or the Unix socket that a task has.
import { resolve } from "node:path";
import { DroverError, quote } from "@drover/base";

export const DEFAULT_ADDRESS = "http://127.0.0.1:4646";

export function parseUrl(text: string): URL {
  const socket = /^unix:(?:\/\/)?(.+)/i.exec(text)?.[1];
  if (socket && text.toLowerCase() !== "unix://")
    return new URL(`unix://${resolve(socket).split("/").map(encodeURIComponent).join("/")}`);
  const full = text.includes("://") ? text : `http://${text}`;
  if (/^https?:/i.test(full) && URL.canParse(full)) return new URL(full);
  throw new DroverError("invalid", `${quote(text)} is not an agent's address.`, {
    hint: `Write it as in ${DEFAULT_ADDRESS}.`,
  });
}

export function socketPathOf({ protocol, pathname }: URL): string | undefined {
  return protocol === "unix:" ? decodeURIComponent(pathname) : undefined;
}

/** What requests are addressed to. */
export function baseOf(address: URL): URL {
  return socketPathOf(address) ? new URL("http://localhost") : address;
}

/** For messages. It has no password. */
export function shown(address: URL): string {
  return socketPathOf(address) ? address.href : address.origin + address.pathname.replace(/\/+$/, "");
}

export function isLocal(address: URL): boolean {
  return /^(localhost|127\.[\d.]+|\[::1\])$/.test(baseOf(address).hostname);
}
