// The node's `meta` that says how Envoy is run, with what stands in where its configuration says nothing.
import { type Dictionary, mapValues } from "@drover/base";
import type { Fingerprint } from "@drover/model";

export const ENVOY_VERSION_ATTRIBUTE = "consul.envoy_version";

const VERSION = "${NOMAD_envoy_version}";
/** For Consul 1.7 and 1.8, which do not say what they support. */
const FALLBACK_VERSION = "1.13.1";

const USUAL = {
  "connect.sidecar_image": `envoyproxy/envoy:v${VERSION}`,
  "connect.gateway_image": `envoyproxy/envoy:v${VERSION}`,
  "connect.log_level": "info",
  "connect.proxy_concurrency": "1",
};

export function withEnvoyMeta(node: Fingerprint): Dictionary<string> {
  return mapValues({ ...USUAL, ...node.Meta }, (value) => value.replaceAll(VERSION, envoyVersionOn(node)));
}

export function envoyVersionOn({ Attributes }: Fingerprint): string {
  return Attributes[ENVOY_VERSION_ATTRIBUTE] ?? FALLBACK_VERSION;
}
