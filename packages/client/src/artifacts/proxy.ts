// The proxy that the agent's environment names, by the rules that Go's programs follow.
import type { Agent } from "node:http";
import { BlockList, isIP } from "node:net";
import type { Dictionary } from "@drover/base";

const NEVER_PROXIED = ["localhost", "127.0.0.0/8", "::1"];

export async function proxyAgentFor(
  url: URL,
  env: Dictionary<string>,
  signal: AbortSignal,
): Promise<Agent | undefined> {
  const proxy = proxyFor(url, env);
  if (!proxy) return undefined;
  // The signal ends a tunnel that is still being made, which the request cannot.
  if (url.protocol === "https:")
    return new (await import("https-proxy-agent")).HttpsProxyAgent(proxy, { signal });
  return new (await import("http-proxy-agent")).HttpProxyAgent(proxy, { signal });
}

export function proxyFor(url: URL, env: Dictionary<string>): URL | undefined {
  const setting = (name: string): string => env[name] || env[name.toLowerCase()] || "";
  const name = url.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const exceptions = [
    ...NEVER_PROXIED,
    ...setting("NO_PROXY")
      .toLowerCase()
      .split(/[\s,]+/),
  ];
  if (setting(name) === "" || exceptions.some((exception) => covers(exception, url))) return undefined;
  const proxy = setting(name).includes("://") ? setting(name) : `http://${setting(name)}`;
  if (/^https?:/i.test(proxy) && URL.canParse(proxy)) return new URL(proxy);
  throw new Error(`The agent's ${name} is not an http:// or https:// URL.`);
}

/** An exception is `*`, a range of addresses, or an address or domain with an optional port. */
function covers(exception: string, url: URL): boolean {
  if (exception === "*") return true;
  const unbracket = (host: string): string => host.replace(/^\[(.*)\]$/, "$1");
  const [, written = exception, port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(exception) ?? [];
  if (port && port !== (url.port || (url.protocol === "https:" ? "443" : "80"))) return false;
  const host = unbracket(url.hostname);
  const [base = "", bits] = unbracket(written).split("/");
  if (isIP(base)) {
    const [family, allBits] = isIP(base) === 4 ? (["ipv4", 32] as const) : (["ipv6", 128] as const);
    if (!/^\d+$/.test(bits ?? "0") || Number(bits) > allBits) return false;
    const range = new BlockList();
    range.addSubnet(base, Number(bits ?? allBits), family);
    return isIP(host) === isIP(base) && range.check(host, family);
  }
  // With a dot in front, a domain covers only the names below it.
  return written !== "" && (host === written || host.endsWith(written.replace(/^(\*?\.)?/, ".")));
}
