// Blocks for features that this version lacks. Files often hold them only to turn the feature off, which is
// accepted. Turning one on is refused, so that nobody believes an agent to be protected when it is not.
import { block, bool, type Field } from "@drover/model";
import { lacking } from "./kinds.js";

const off = (reason: string): Field<boolean, boolean> => bool().refused().because(reason);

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
