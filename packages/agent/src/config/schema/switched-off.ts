// Blocks for features that this version lacks. Files often hold them only to turn the feature off, which is
// accepted. Turning one on is refused, so that nobody believes an agent to be protected when it is not.
import { block, bool, type Field } from "@drover/model";
import { lacking } from "./kinds.js";

const off = (reason: string): Field<boolean, boolean> => bool().refused().because(reason);

const NO_CONSUL = "It does not talk to Consul.";

export const Consul = block("consul", {
  AutoAdvertise: off(NO_CONSUL),
  ClientAutoJoin: off(NO_CONSUL),
  ServerAutoJoin: off(NO_CONSUL),
  ...lacking(
    NO_CONSUL,
    "address",
    "allow_unauthenticated",
    "auth",
    "ca_file",
    "cert_file",
    "checks_use_advertise",
    "client_service_name",
    "grpc_address",
    "grpc_ca_file",
    "key_file",
    "name",
    "namespace",
    "server_service_name",
    "service_identity",
    "share_ssl",
    "ssl",
    "tags",
    "task_identity",
    "timeout",
    "token",
    "verify_ssl",
  ),
});

const NO_VAULT = "It does not talk to Vault.";

export const Vault = block("vault", {
  Enabled: off(NO_VAULT),
  ...lacking(
    NO_VAULT,
    "address",
    "allow_unauthenticated",
    "ca_file",
    "ca_path",
    "cert_file",
    "create_from_role",
    "default_identity",
    "jwt_auth_backend_path",
    "key_file",
    "name",
    "namespace",
    "task_token_ttl",
    "tls_server_name",
    "tls_skip_verify",
    "token",
  ),
});

const NO_UI = "It has no web pages.";

export const Ui = block("ui", {
  Enabled: off(NO_UI),
  ...lacking(NO_UI, "consul", "content_security_policy", "label", "show_cli_hints", "vault"),
});
