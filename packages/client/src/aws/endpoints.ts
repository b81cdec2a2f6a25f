// Where a service is, by the settings that AWS's own tools obey.
import { type Dictionary, quote } from "@drover/base";
import type { Profile } from "./profiles.js";
import type { AwsService } from "./settings.js";

const DOMAINS = [
  ["cn-", "amazonaws.com.cn"],
  ["eusc-", "amazonaws.eu"],
] as const;

export function endpointOf(
  service: AwsService,
  region: string,
  env: Dictionary<string>,
  profile: Profile,
): URL {
  if (!/^[a-z\d-]+$/.test(region)) throw new Error(`${quote(region)} is not the name of an AWS region`);
  const isOn = (key: string): boolean =>
    /^true$/i.test(env[`AWS_${key.toUpperCase()}`] || (profile.get(key) ?? ""));
  const own = `AWS_ENDPOINT_URL_${service.toUpperCase()}`;
  const unsupported = (key: string): Error =>
    new Error(`the AWS setting ${key} is not supported: set ${own} instead`);

  if (!isOn("ignore_configured_endpoint_urls")) {
    for (const name of [own, "AWS_ENDPOINT_URL"]) if (env[name]) return httpUrl(name, env[name]);
    if (profile.has("services")) throw unsupported("services");
    const written = profile.get("endpoint_url");
    if (written) return httpUrl("endpoint_url", written);
  }
  const variant = ["use_fips_endpoint", "use_dualstack_endpoint"].find(isOn);
  if (variant) throw unsupported(variant);
  const domain = DOMAINS.find(([prefix]) => region.startsWith(prefix))?.[1] ?? "amazonaws.com";
  return new URL(`https://${service}.${region}.${domain}`);
}

export function httpUrl(setting: string, text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && url.username + url.password === "") return url;
  throw new Error(`${setting} must be an http:// or https:// URL, with no user or password`);
}

/** The variables that AWS's tools would obey in reaching it, and Node does not. */
export function ignoredVariables(env: Dictionary<string>): string[] {
  const proxies = env.NODE_USE_ENV_PROXY ? [] : ["HTTPS_PROXY", "https_proxy"];
  const authorities = env.NODE_EXTRA_CA_CERTS ? [] : ["AWS_CA_BUNDLE"];
  return [...proxies, ...authorities].filter((name) => env[name]);
}
