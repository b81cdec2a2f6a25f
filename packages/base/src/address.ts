import { DroverError } from "./errors.js";
import { quote } from "./text.js";

export interface HostPort {
  readonly host: string;
  readonly port: number;
}

/** Reads `host`, `host:port`, `::1` or `[::1]:port`. */
export function parseAddress(text: string, defaultPort: number): HostPort {
  const match =
    /^\[([^\]\s]+)\](?::(\d+))?$/.exec(text) ??
    /^([^:\s/[\]]+)(?::(\d+))?$/.exec(text) ??
    /^([\da-f.]*:[\da-f.]*:[\da-f:.]*)$/i.exec(text);
  const port = Number(match?.[2] ?? defaultPort);
  if (match?.[1] === undefined || port > 65535) {
    throw new DroverError("invalid", `${quote(text)} is not an address.`, {
      hint: "Write it as host or host:port.",
    });
  }
  return { host: match[1], port };
}

export function formatAddress({ host, port }: HostPort): string {
  return host.includes(":") ? `[${host}]:${port}` : `${host}:${port}`;
}

/** Whether a host, by name or by number, can only be this machine. */
export function isLoopback(host: string): boolean {
  return /^((::ffff:)?127(\.\d+){3}|[0:]*:0*1|(.+\.)?localhost\.?)$/i.test(host);
}
