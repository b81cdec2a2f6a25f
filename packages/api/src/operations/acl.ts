// Policies, roles and tokens, and the ways to get a token.
import {
  type AclRole,
  AuthMethodSpec,
  BindingRuleSpec,
  PolicySpec,
  RoleSpec,
  string,
  TokenSpec,
} from "@drover/model";
import { blocking, json, listing, type Operation, requestBody } from "../operation.js";
import { required } from "../params.js";
import type {
  AuthMethodStub,
  AuthMethodView,
  BindingRuleStub,
  BindingRuleView,
  OneTimeTokenView,
  PolicyStub,
  PolicyView,
  TokenStub,
  TokenView,
} from "../views/acl.js";
import type { Receipt } from "../views/jobs.js";

const named = { name: required() };
const identified = { id: required() };

const reads = { kind: "read", permission: "management", needsAcls: true, params: blocking } as const;
const lists = { ...reads, params: { ...blocking, ...listing } } as const;
const readsNamed = { ...reads, params: { ...blocking, ...named } } as const;
const readsOne = { ...reads, params: { ...blocking, ...identified } } as const;
const writes = { kind: "write", permission: "management", needsAcls: true, params: {} } as const;
const deletes = { ...writes, params: identified, returns: json<Receipt>() } as const;
/** Any token may ask about itself, and about its own roles and policies. */
const ofOwn = { permission: "bearer" } as const;
/** The request's body is what proves the right. */
const admits = { ...writes, permission: "anyone", returns: json<TokenView>() } as const;

const putsToken = { ...writes, body: TokenSpec, returns: json<TokenView>() } as const;
const putsRole = { ...writes, body: RoleSpec, returns: json<AclRole>() } as const;
const putsMethod = { ...writes, body: AuthMethodSpec, returns: json<AuthMethodView>() } as const;
const putsRule = { ...writes, body: BindingRuleSpec, returns: json<BindingRuleView>() } as const;

export const aclOperations = {
  "acl.bootstrap": {
    ...admits,
    route: "PUT /v1/acl/bootstrap",
    body: requestBody({ BootstrapSecret: string() }),
    isBodyOptional: true,
  },
  "acl.login": {
    ...admits,
    route: "PUT /v1/acl/login",
    body: requestBody({ AuthMethodName: string(), LoginToken: string().required() }),
  },

  "aclPolicies.list": { ...lists, ...ofOwn, route: "GET /v1/acl/policies", returns: json<PolicyStub[]>() },
  "aclPolicies.self": { ...reads, ...ofOwn, route: "GET /v1/acl/policy/self", returns: json<PolicyStub[]>() },
  "aclPolicies.read": {
    ...readsNamed,
    ...ofOwn,
    route: "GET /v1/acl/policy/:name",
    returns: json<PolicyView>(),
  },
  "aclPolicies.apply": {
    ...writes,
    route: "PUT /v1/acl/policy/:name",
    params: named,
    body: PolicySpec,
    returns: json<Receipt>(),
  },
  "aclPolicies.delete": { ...deletes, route: "DELETE /v1/acl/policy/:name", params: named },

  "aclTokens.list": { ...lists, route: "GET /v1/acl/tokens", returns: json<TokenStub[]>() },
  "aclTokens.self": { ...reads, ...ofOwn, route: "GET /v1/acl/token/self", returns: json<TokenView>() },
  "aclTokens.read": { ...readsOne, ...ofOwn, route: "GET /v1/acl/token/:id", returns: json<TokenView>() },
  "aclTokens.create": { ...putsToken, route: "PUT /v1/acl/token" },
  "aclTokens.update": { ...putsToken, route: "PUT /v1/acl/token/:id", params: identified },
  "aclTokens.delete": { ...deletes, route: "DELETE /v1/acl/token/:id" },

  "oneTimeTokens.create": {
    ...writes,
    ...ofOwn,
    route: "PUT /v1/acl/token/onetime",
    returns: json<Receipt & { readonly OneTimeToken: OneTimeTokenView }>(),
  },
  "oneTimeTokens.exchange": {
    ...admits,
    route: "PUT /v1/acl/token/onetime/exchange",
    body: requestBody({ OneTimeSecretID: string() }),
    returns: json<Receipt & { readonly Token: TokenView }>(),
  },

  "aclRoles.list": { ...lists, ...ofOwn, route: "GET /v1/acl/roles", returns: json<AclRole[]>() },
  "aclRoles.read": { ...readsOne, ...ofOwn, route: "GET /v1/acl/role/:id", returns: json<AclRole>() },
  "aclRoles.readByName": {
    ...readsNamed,
    ...ofOwn,
    route: "GET /v1/acl/role/name/:name",
    returns: json<AclRole>(),
  },
  "aclRoles.create": { ...putsRole, route: "PUT /v1/acl/role" },
  "aclRoles.update": { ...putsRole, route: "PUT /v1/acl/role/:id", params: identified },
  "aclRoles.delete": { ...deletes, route: "DELETE /v1/acl/role/:id" },

  /** Whoever is about to log in has to choose one. */
  "authMethods.list": {
    ...lists,
    route: "GET /v1/acl/auth-methods",
    permission: "anyone",
    returns: json<AuthMethodStub[]>(),
  },
  "authMethods.read": {
    ...readsNamed,
    route: "GET /v1/acl/auth-method/:name",
    returns: json<AuthMethodView>(),
  },
  "authMethods.create": { ...putsMethod, route: "PUT /v1/acl/auth-method" },
  "authMethods.update": { ...putsMethod, route: "PUT /v1/acl/auth-method/:name", params: named },
  "authMethods.delete": { ...deletes, route: "DELETE /v1/acl/auth-method/:name", params: named },

  "bindingRules.list": { ...lists, route: "GET /v1/acl/binding-rules", returns: json<BindingRuleStub[]>() },
  "bindingRules.read": {
    ...readsOne,
    route: "GET /v1/acl/binding-rule/:id",
    returns: json<BindingRuleView>(),
  },
  "bindingRules.create": { ...putsRule, route: "PUT /v1/acl/binding-rule" },
  "bindingRules.update": { ...putsRule, route: "PUT /v1/acl/binding-rule/:id", params: identified },
  "bindingRules.delete": { ...deletes, route: "DELETE /v1/acl/binding-rule/:id" },
} as const satisfies Record<string, Operation>;
