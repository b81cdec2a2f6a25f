// Where the daemon is: `endpoint`, or else what Docker's own client would take from the environment.
import { homedir } from "node:os";
import { join } from "node:path";
import { type Dictionary, DroverError, type HostPort, parseAddress } from "@drover/base";
import type { DockerSettings } from "@drover/model";

/** Paths of PEM files. One that is empty is not used. */
export type TlsFiles = DockerSettings["tls"];

export type Endpoint = { readonly url: string } & (
  | { readonly socketPath: string }
  | { readonly address: HostPort; readonly tls: TlsFiles | undefined }
);

export function endpointOf({ endpoint, tls }: DockerSettings, env: Dictionary<string | undefined>): Endpoint {
  const url = endpoint || env.DOCKER_HOST || "unix:///var/run/docker.sock";
  if (url.startsWith("unix://")) return { url, socketPath: url.slice("unix://".length) };
  const [, scheme, place] = /^(tcp|https?):\/\/([^@/]+)\/?$/.exec(url) ?? [];
  if (!place)
    throw new DroverError("invalid", 'DOCKER_HOST must be like "unix:///path" or "tcp://host:port".');
  const files = endpoint === "" && env.DOCKER_TLS_VERIFY ? filesIn(env.DOCKER_CERT_PATH) : tls;
  const isSecure = scheme === "https" || files.cert !== "" || files.ca !== "";
  return { url, address: parseAddress(place, isSecure ? 2376 : 2375), tls: isSecure ? files : undefined };
}

function filesIn(written: string | undefined): TlsFiles {
  const folder = written || join(homedir(), ".docker");
  return { cert: join(folder, "cert.pem"), key: join(folder, "key.pem"), ca: join(folder, "ca.pem") };
}
