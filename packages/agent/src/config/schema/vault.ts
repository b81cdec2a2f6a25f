import { about, block, bool, type Infer, one, ONE_CLUSTER, string, stringMap } from "@drover/model";
import { flawInPeerAddress } from "./consul.js";
import { period } from "./kinds.js";
import { isTemplate } from "./network.js";
import { defaultIdentity } from "./workload-identity.js";

const usual = defaultIdentity("default_identity");
const DefaultIdentity = block(usual.name, { ...usual.fields, ExtraClaims: stringMap() });

export const Vault = block("vault", {
  Name: string().refused().unless("default").because(ONE_CLUSTER),
  Enabled: bool(),
  Addr: string().default("https://vault.service.consul:8200").hcl("address"),
  Namespace: string(),
  TLSCaFile: string().hcl("ca_file"),
  TLSCaPath: string().hcl("ca_path"),
  TLSCertFile: string().hcl("cert_file"),
  TLSKeyFile: string().hcl("key_file"),
  TLSServerName: string(),
  TLSSkipVerify: bool(),

  JWTAuthBackendPath: string().default("jwt-nomad"),
  DefaultIdentity: one(DefaultIdentity),

  /** If it is left out, a server takes `VAULT_TOKEN`. */
  Token: string(),
  /** On a server, the token role. On a client, the role that tasks which name none log in with. */
  Role: string().hcl("create_from_role"),
  EntityAlias: string().hcl("create_with_entity_alias"),
  TaskTokenTTL: period().default("72h"),
  AllowUnauthenticated: bool().default(true),
}).check(function* ({ Addr }) {
  const flaw = isTemplate(Addr) ? undefined : flawInPeerAddress(Addr);
  if (flaw) yield about("Addr", flaw);
});
export type Vault = Infer<typeof Vault>;
