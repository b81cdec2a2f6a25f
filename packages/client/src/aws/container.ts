// The credentials that ECS and EKS serve to a container.
import type { Clock, Dictionary } from "@drover/base";
import { type Credentials, credentialsFrom } from "./credentials.js";
import { httpUrl } from "./endpoints.js";
import { jsonObject, send } from "./http.js";
import { readTokenFile } from "./token-file.js";

const ECS_AGENT = "169.254.170.2";
const PLAIN_HTTP_HOSTS = ["localhost", "[::1]", ECS_AGENT, "169.254.170.23", "[fd00:ec2::23]"];

/** Undefined if the environment names none. */
export function containerUrl(env: Dictionary<string>): URL | undefined {
  const { AWS_CONTAINER_CREDENTIALS_RELATIVE_URI: path, AWS_CONTAINER_CREDENTIALS_FULL_URI: full } = env;
  if (path) return new URL(`http://${ECS_AGENT}/${path.replace(/^\//, "")}`);
  if (!full) return undefined;
  const url = httpUrl("AWS_CONTAINER_CREDENTIALS_FULL_URI", full);
  const isNear = PLAIN_HTTP_HOSTS.includes(url.hostname) || /^127(\.\d+){3}$/.test(url.hostname);
  if (isNear || url.protocol === "https:") return url;
  throw new Error(
    "AWS_CONTAINER_CREDENTIALS_FULL_URI must use https, unless it is on loopback or is ECS's or EKS's own",
  );
}

export async function containerCredentials(
  clock: Clock,
  env: Dictionary<string>,
  signal: AbortSignal,
): Promise<Credentials> {
  const url = containerUrl(env);
  if (!url) throw new Error("neither AWS_CONTAINER_CREDENTIALS_RELATIVE_URI nor _FULL_URI is set");
  const { AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE: file, AWS_CONTAINER_AUTHORIZATION_TOKEN: given } = env;
  const authorization = file ? readTokenFile(file) : given;
  const { status, text } = await send(
    clock,
    { method: "GET", url, headers: authorization ? { authorization } : {} },
    signal,
  );
  const source = `the container endpoint ${url.origin}`;
  if (status !== 200) throw new Error(`${source} answered ${status}`);
  return credentialsFrom(source, jsonObject(text));
}
