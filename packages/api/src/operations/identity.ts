// What others need to check a workload's token.
import { blocking, json, type Operation } from "../operation.js";
import type { KeySet, OidcDiscovery } from "../views/identity.js";

export const identityOperations = {
  "identity.keys": {
    kind: "read",
    route: "GET /.well-known/jwks.json",
    permission: "anyone",
    params: blocking,
    returns: json<KeySet>(),
  },
  "identity.discovery": {
    kind: "read",
    route: "GET /.well-known/openid-configuration",
    permission: "anyone",
    params: blocking,
    returns: json<OidcDiscovery>(),
  },
} as const satisfies Record<string, Operation>;
