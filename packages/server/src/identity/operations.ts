import { DroverError } from "@drover/base";
import type { ReadHandlers, Under } from "../operations/reading.js";

export const identityReads: ReadHandlers<Under<"identity">> = {
  "identity.keys": (tables) => ({
    keys: Array.from(tables.dataKeys.scan()).flatMap(({ KeyID: kid, Signing }) =>
      Signing ? [{ use: "sig", kty: "RSA", kid, alg: "RS256", ...Signing.Public } as const] : [],
    ),
  }),

  "identity.discovery"(_tables, _input, { server }) {
    const { oidcIssuer: issuer } = server.options;
    if (!issuer) throw new DroverError("not-found", "OIDC Discovery endpoint disabled");
    return {
      issuer,
      jwks_uri: `${issuer.replace(/\/$/, "")}/.well-known/jwks.json`,
      id_token_signing_alg_values_supported: ["RS256"],
      response_types_supported: ["code"],
      subject_types_supported: ["public"],
    };
  },
};
