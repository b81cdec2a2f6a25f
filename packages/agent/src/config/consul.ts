// How the agent reaches Consul: its `consul` block, over the variables that Consul's own tools read.
import { readFileSync } from "node:fs";
import {
  type Clock,
  type Dictionary,
  httpPeer,
  messageOf,
  parsePeerAddress,
  tlsOptionsOf,
  unusableFile,
} from "@drover/base";
import { Consul, type ConsulSettings } from "@drover/consul";
import { complete } from "@drover/model";
import type { AgentConfig } from "./schema/agent.js";
import { Consul as ConsulBlock, CONSUL_PORT } from "./schema/consul.js";

type Environment = Dictionary<string | undefined>;

/** It contacts nothing yet. Throws for a file that cannot be used. */
export function consulOf(clock: Clock, config: AgentConfig, env: Environment): Consul {
  const settings = consulSettingsOf(config, env);
  const { address, caFile, certFile, keyFile, verifiesTls } = settings;
  const tls = address.usesTls
    ? tlsOptionsOf({
        caCert: caFile,
        caPath: env["CONSUL_CAPATH"],
        clientCert: certFile,
        clientKey: keyFile,
        serverName: env["CONSUL_TLS_SERVER_NAME"],
        skipsVerify: !verifiesTls,
      })
    : {};
  return new Consul(clock, httpPeer(clock, "Consul", address, tls), settings);
}

export function consulSettingsOf(config: AgentConfig, env: Environment): ConsulSettings {
  const block = config.Consul ?? complete(ConsulBlock, {});
  const text = (own: string, variable: string): string => own || env[`CONSUL_${variable}`]?.trim() || "";
  const flag = (own: boolean | null, variable: string, usual: boolean): boolean =>
    own ?? /^(1|t|true)$/i.test(text("", variable) || String(usual));
  const usesTls = flag(block.EnableSSL, "HTTP_SSL", false);
  const grpcAddress = text(block.GRPCAddr, "GRPC_ADDR");
  // One from the environment has not been judged yet, and is first used long after the start.
  if (grpcAddress !== "") parsePeerAddress(grpcAddress, { port: CONSUL_PORT, usesTls });
  return {
    address: parsePeerAddress(text(block.Addr, "HTTP_ADDR") || "127.0.0.1", { port: CONSUL_PORT, usesTls }),
    token: block.Token || tokenIn(text("", "HTTP_TOKEN_FILE")) || text("", "HTTP_TOKEN"),
    auth: text(block.Auth, "HTTP_AUTH"),
    namespace: text(block.Namespace, "NAMESPACE"),
    timeout: block.Timeout,
    caFile: text(block.CAFile, "CACERT"),
    certFile: text(block.CertFile, "CLIENT_CERT"),
    keyFile: text(block.KeyFile, "CLIENT_KEY"),
    verifiesTls: flag(block.VerifySSL, "HTTP_SSL_VERIFY", true),
    sharesTls: block.ShareSSL,
    grpcAddress,
    grpcCaFile: text(block.GRPCCAFile, "GRPC_CACERT"),
    serviceAuthMethod: block.ServiceIdentityAuthMethod,
    taskAuthMethod: block.TaskIdentityAuthMethod,
  };
}

function tokenIn(path: string): string {
  try {
    return path && readFileSync(path, "utf8").trim();
  } catch (error) {
    throw unusableFile("Consul token", path, messageOf(error));
  }
}
