// How an agent's ports are protected, and what a reload changes about that.
import { DroverError, toMillis, type World } from "@drover/base";
import { Certificates, type Transport } from "@drover/rpc";
import type { AgentConfig } from "../config/index.js";
import { type Tls, tlsIsComplete } from "../config/schema/tls.js";
import type { HttpPolicy } from "../http/listener.js";
import { loadMaterial } from "./material.js";

export const RELOADED_FILES = {
  CAFile: "tls.ca_file",
  CertFile: "tls.cert_file",
  KeyFile: "tls.key_file",
  TLSMinVersion: "tls.tls_min_version",
  TLSCipherSuites: "tls.tls_cipher_suites",
};

export interface Protection {
  readonly http: HttpPolicy;
  readonly rpc: Transport;
  /** Undefined with TLS off. */
  readonly certificates: Certificates | undefined;
  /** Reads the certificates that `next` names. If it rejects, nothing has changed. */
  readonly reload: (next: AgentConfig) => Promise<void>;
}

export async function protect(world: Pick<World, "clock" | "log">, config: AgentConfig): Promise<Protection> {
  const { TLSConfig: tls, Limits: limits, Region: region } = config;
  const bearer = { role: config.Server.Enabled ? "server" : "client", region } as const;
  const isOn = tls.EnableHTTP || tls.EnableRPC;
  const certificates = isOn ? new Certificates(await loadMaterial(world, tls, bearer)) : undefined;

  return {
    certificates,
    http: {
      limits: {
        perClient: limits.HTTPMaxConnsPerClient,
        handshakeMs: toMillis(limits.HTTPSHandshakeTimeout),
      },
      tls:
        certificates && tls.EnableHTTP ? { certificates, verifiesCallers: tls.VerifyHTTPSClient } : undefined,
    },
    rpc: {
      limits: { perClient: limits.RPCMaxConnsPerClient, handshakeMs: toMillis(limits.RPCHandshakeTimeout) },
      tls:
        certificates && tls.EnableRPC
          ? {
              certificates,
              region: tls.VerifyServerHostname ? region : undefined,
              isUpgrading: tls.RPCUpgradeMode,
            }
          : undefined,
    },
    async reload(next) {
      if (!certificates) return world.log.info("TLS is off, so there are no certificates to reload");
      certificates.replace(await loadMaterial(world, withFilesOf(next.TLSConfig, tls), bearer));
      world.log.info({ cert_file: next.TLSConfig.CertFile }, "reloaded the TLS certificates");
    },
  };
}

/** What is switched on stays so until a restart, and still needs its files. */
function withFilesOf(next: Tls, running: Tls): Tls {
  const keys = Object.keys(RELOADED_FILES) as (keyof typeof RELOADED_FILES)[];
  const TLSConfig = { ...running, ...Object.fromEntries(keys.map((key) => [key, next[key]])) };
  for (const { message } of tlsIsComplete({ TLSConfig })) throw new DroverError("invalid", message);
  return TLSConfig;
}
