/** The public keys that workloads' tokens can be checked with, as in RFC 7517. */
export interface KeySet {
  readonly keys: readonly {
    readonly use: "sig";
    readonly kty: "RSA";
    readonly kid: string;
    readonly alg: "RS256";
    readonly n: string;
    readonly e: string;
  }[];
}

export interface OidcDiscovery {
  readonly issuer: string;
  readonly jwks_uri: string;
  readonly id_token_signing_alg_values_supported: readonly string[];
  readonly response_types_supported: readonly string[];
  readonly subject_types_supported: readonly string[];
}
