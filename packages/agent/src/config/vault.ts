// How the agent reaches Vault, and what its server does with it.
import { type Clock, type Dictionary, httpPeer, parsePeerAddress, tlsOptionsOf } from "@drover/base";
import type { ServerOptions } from "@drover/server";
import { Vault } from "@drover/vault";
import type { AgentConfig } from "./schema/agent.js";

/** It contacts nothing yet. Throws for a file that cannot be used. */
export function vaultOf(clock: Clock, { Vault: block }: AgentConfig): Vault | undefined {
  if (!block?.Enabled) return undefined;
  // A token must not go out in the clear because a scheme was left out.
  const address = parsePeerAddress(block.Addr, { port: 8200, usesTls: !block.Addr.includes("://") });
  const tls = address.usesTls
    ? tlsOptionsOf({
        caCert: block.TLSCaFile,
        caPath: block.TLSCaPath,
        clientCert: block.TLSCertFile,
        clientKey: block.TLSKeyFile,
        serverName: block.TLSServerName,
        skipsVerify: block.TLSSkipVerify,
      })
    : {};
  const loginPath = block.JWTAuthBackendPath.split("/").filter(Boolean).join("/");
  const settings = { namespace: block.Namespace, loginPath, loginRole: block.Role };
  return new Vault(httpPeer(clock, "Vault", address, tls), settings);
}

export function vaultOptionsOf(
  { Vault: block }: AgentConfig,
  env: Dictionary<string | undefined>,
): ServerOptions["vault"] {
  if (!block?.Enabled) return undefined;
  const { DefaultIdentity: usual } = block;
  return {
    token: (block.Token || env["VAULT_TOKEN"] || "").trim(),
    role: block.Role,
    entityAlias: block.EntityAlias,
    taskTokenTtl: block.TaskTokenTTL,
    checksSubmitters: !block.AllowUnauthenticated,
    identity: usual
      ? { Audience: usual.Audience, TTL: usual.TTL, Env: usual.Env, File: usual.File }
      : undefined,
    extraClaims: usual?.ExtraClaims ?? {},
  };
}
