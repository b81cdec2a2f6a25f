import { blocking, json, listing, type Operation } from "../operation.js";
import { requiredChoice } from "../params.js";

export const REPLICATED = [
  "namespaces",
  "nodePools",
  "aclPolicies",
  "aclRoles",
  "aclTokens",
  "authMethods",
  "bindingRules",
] as const;

export const regionOperations = {
  /** Rows as they are stored, for the leaders of other regions. Of tokens, only the global ones, with their secrets. */
  "replicas.list": {
    kind: "read",
    route: "GET /v1/operator/replicas",
    permission: "management",
    params: {
      ...blocking,
      per_page: listing.per_page,
      next_token: listing.next_token,
      table: requiredChoice(REPLICATED),
    },
    returns: json<object[]>(),
  },
} as const satisfies Record<string, Operation>;
