// Whose JWTs are good for a login, and what is taken from them.
import { createPublicKey, X509Certificate } from "node:crypto";
import { type Duration, DURATION_LIMIT, type UnixNanos } from "@drover/base";
import type { Indexed } from "../cluster/row.js";
import {
  block,
  bool,
  duration,
  type Infer,
  oneOf,
  one,
  string,
  stringMap,
  strings,
  unsupported,
} from "../schema/index.js";
import { problemsOfTemplate } from "./name-template.js";
import { hasPlainName, readBack } from "./naming.js";

export const DEFAULT_TOKEN_NAME_FORMAT = "${auth_method_type}-${auth_method_name}";

/** None that signs with a shared secret, which a public key could be passed off as. */
const ALGORITHMS = [
  ...["RS", "ES", "PS"].flatMap((family) => [256, 384, 512].map((bits) => `${family}${bits}`)),
  "EdDSA",
];

const forOidc = (key: string): ReturnType<typeof unsupported> =>
  unsupported(key).because("Only the type OIDC uses it.");

/** 0 is the usual one, and a negative one is none. */
const leeway = (key: string): ReturnType<typeof duration> => duration({ min: -DURATION_LIMIT }).hcl(key);

const AuthConfig = block("Config", {
  JWTValidationPubKeys: strings(),
  JWKSURL: string(),
  JWKSCACert: string(),
  OIDCDiscoveryURL: string(),
  DiscoveryCaPem: strings(),
  BoundAudiences: strings(),
  BoundIssuer: strings(),
  SigningAlgs: strings(),
  ExpirationLeeway: leeway("ExpirationLeeway"),
  NotBeforeLeeway: leeway("NotBeforeLeeway"),
  ClockSkewLeeway: leeway("ClockSkewLeeway"),
  ClaimMappings: stringMap(),
  ListClaimMappings: stringMap(),

  OIDCClientID: forOidc("OIDCClientID"),
  OIDCClientSecret: forOidc("OIDCClientSecret"),
  OIDCClientAssertion: forOidc("OIDCClientAssertion"),
  OIDCEnablePKCE: forOidc("OIDCEnablePKCE"),
  OIDCDisableUserInfo: forOidc("OIDCDisableUserInfo"),
  OIDCScopes: forOidc("OIDCScopes"),
  AllowedRedirectURIs: forOidc("AllowedRedirectURIs"),
  VerboseLogging: unsupported("VerboseLogging").because("Claims are never logged."),
}).check(function* (config) {
  const { JWTValidationPubKeys: keys, JWKSURL, OIDCDiscoveryURL, JWKSCACert, DiscoveryCaPem } = config;
  if ([keys.length, JWKSURL, OIDCDiscoveryURL].filter(Boolean).length !== 1)
    yield "JWT auth method requires either OIDCDiscoveryURL, or JWKS URL, or JWTValidationPubKeys set, and only one";
  if (!keys.every((pem) => !pem.includes("PRIVATE KEY") && isAccepted(() => createPublicKey(pem))))
    yield "Each of JWTValidationPubKeys must be a public key or a certificate, in PEM.";
  for (const [key, url] of Object.entries({ JWKSURL, OIDCDiscoveryURL }))
    if (url !== "" && !(/^https?:\/\//i.test(url) && URL.canParse(url)))
      yield `${key} must be an http or https URL.`;
  if (![JWKSCACert, ...DiscoveryCaPem].every((pem) => !pem || isAccepted(() => new X509Certificate(pem))))
    yield "JWKSCACert and DiscoveryCaPem must hold certificates, in PEM.";
  if (JWKSCACert !== "" && JWKSURL === "") yield "JWKSCACert goes with JWKSURL.";
  if (DiscoveryCaPem.length > 0 && OIDCDiscoveryURL === "")
    yield "DiscoveryCaPem goes with OIDCDiscoveryURL.";
  if (!config.SigningAlgs.every((name) => ALGORITHMS.includes(name)))
    yield `SigningAlgs can only name ${ALGORITHMS.join(", ")}.`;
});

export type AuthConfig = Infer<typeof AuthConfig>;

/** What it leaves out stays as it was, apart from `Default`. */
export const AuthMethodSpec = block("auth method", {
  Name: string(),
  Type: string(),
  TokenLocality: oneOf("local", "global").optional().hcl("TokenLocality"),
  TokenNameFormat: string(),
  MaxTokenTTL: duration().hcl("MaxTokenTTL"),
  Default: bool(),
  Config: one(AuthConfig),
  ...readBack,
}).check(hasPlainName, function* ({ Type, TokenNameFormat }) {
  if (Type === "OIDC")
    yield "The type OIDC, which logs in through a browser, is not supported. The type JWT takes a provider's ID tokens, given its OIDCDiscoveryURL.";
  else if (Type !== "" && Type !== "JWT") yield `invalid token type '${Type.slice(0, 60)}': it must be JWT`;
  yield* problemsOfTemplate("TokenNameFormat", TokenNameFormat);
});

export interface Timed {
  readonly CreatedAt: UnixNanos;
  readonly ModifiedAt: UnixNanos;
}

export interface AuthMethod extends Indexed, Timed {
  readonly Name: string;
  readonly Type: "JWT";
  readonly TokenLocality: "local" | "global";
  readonly TokenNameFormat: string;
  readonly MaxTokenTTL: Duration;
  readonly Default: boolean;
  readonly Config: AuthConfig;
}

function isAccepted(read: () => unknown): boolean {
  try {
    read();
    return true;
  } catch {
    return false;
  }
}
