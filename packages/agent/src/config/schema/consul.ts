// What is left out here may come from Consul's own environment variables; see `../consul.ts`.
import { explain, parsePeerAddress } from "@drover/base";
import { about, block, bool, type Infer, int, one, ONE_CLUSTER, string, strings } from "@drover/model";
import { period } from "./kinds.js";
import { isTemplate } from "./network.js";
import { defaultIdentity } from "./workload-identity.js";

export const CONSUL_PORT = 8500;

export const Consul = block("consul", {
  Name: string().refused().unless("default").because(ONE_CLUSTER),
  Addr: string().hcl("address"),
  GRPCAddr: string().hcl("grpc_address"),
  Token: string(),
  Auth: string(),
  Namespace: string(),
  Timeout: period().default("5s"),

  EnableSSL: bool().optional().hcl("ssl"),
  VerifySSL: bool().optional(),
  ShareSSL: bool().default(true),
  CAFile: string(),
  GRPCCAFile: string().hcl("grpc_ca_file"),
  CertFile: string(),
  KeyFile: string(),

  AutoAdvertise: bool().default(true),
  ChecksUseAdvertise: bool(),
  Tags: strings().accumulates(),
  ServerServiceName: string().default("nomad"),
  ServerHTTPCheckName: string().default("Nomad Server HTTP Check"),
  ServerSerfCheckName: string().default("Nomad Server Serf Check"),
  ServerRPCCheckName: string().default("Nomad Server RPC Check"),
  ServerFailuresBeforeWarning: int({ min: 0 }),
  ServerFailuresBeforeCritical: int({ min: 0 }),
  ClientServiceName: string().default("nomad-client"),
  ClientHTTPCheckName: string().default("Nomad Client HTTP Check"),
  ClientFailuresBeforeWarning: int({ min: 0 }),
  ClientFailuresBeforeCritical: int({ min: 0 }),
  ServerAutoJoin: bool().default(true),
  ClientAutoJoin: bool().default(true),

  AllowUnauthenticated: bool().default(true),
  ServiceIdentity: one(defaultIdentity("service_identity")),
  TaskIdentity: one(defaultIdentity("task_identity")),
  ServiceIdentityAuthMethod: string().default("nomad-workloads").hcl("service_auth_method"),
  TaskIdentityAuthMethod: string().default("nomad-workloads").hcl("task_auth_method"),
}).check(function* ({ Addr, GRPCAddr }) {
  for (const [key, text] of Object.entries({ Addr, GRPCAddr })) {
    const flaw = text === "" || isTemplate(text) ? undefined : flawInPeerAddress(text);
    if (flaw) yield about(key, flaw);
  }
});
export type Consul = Infer<typeof Consul>;

export function flawInPeerAddress(text: string): string | undefined {
  try {
    parsePeerAddress(text, { port: CONSUL_PORT, usesTls: false });
    return undefined;
  } catch (error) {
    return explain(error).replace("\n", " ");
  }
}
