import type {
  AuthConfigView,
  AuthMethodStub,
  AuthMethodView,
  BindingRuleStub,
  BindingRuleView,
  PolicyStub,
  PolicyView,
  TokenStub,
} from "@drover/api";
import { type Duration, formatDuration, mapValues, nanos, type Timestamp, toTimestamp } from "@drover/base";
import type { Tables } from "@drover/fsm";
import {
  type AclPolicy,
  type AclToken,
  type AuthMethod,
  type BindingRule,
  isZero,
  orNull,
  type Timed,
} from "@drover/model";

export function policyStub({ Name, Description, JobACL, CreateIndex, ModifyIndex }: AclPolicy): PolicyStub {
  return { Name, Description, JobACL, CreateIndex, ModifyIndex };
}

export function policyView(policy: AclPolicy): PolicyView {
  return { ...policy, RulesJSON: { Raw: policy.Rules, ...policy.RulesJSON } };
}

/** It names each field that it shows, so that none about the secret can slip in. */
export function tokenStub({ aclRoles }: Tables, token: AclToken): TokenStub {
  const { AccessorID, Name, Type, Global, ExpiresAt, CreateIndex, ModifyIndex } = token;
  const roles = token.RoleIDs.flatMap((id) => aclRoles.get(id) ?? []);
  return {
    AccessorID,
    Name,
    Type,
    Policies: orNull(token.Policies),
    Roles: orNull(roles.map((role) => ({ ID: role.ID, Name: role.Name }))),
    Global,
    CreateTime: toTimestamp(token.CreatedAt),
    ExpirationTime: ExpiresAt === null ? null : toTimestamp(ExpiresAt),
    ExpirationTTL: spelled(token.ExpirationTTL),
    CreateIndex,
    ModifyIndex,
  };
}

export function authMethodStub({
  Name,
  Type,
  Default,
  CreateIndex,
  ModifyIndex,
}: AuthMethod): AuthMethodStub {
  return { Name, Type, Default, CreateIndex, ModifyIndex };
}

export function authMethodView(method: AuthMethod): AuthMethodView {
  const Config = mapValues<unknown, unknown>(method.Config, (value) => {
    if (typeof value === "number") return spelled(nanos(value));
    return typeof value === "object" && isZero(value) ? null : value;
  }) as AuthConfigView;
  return { ...withTimestamps(method), MaxTokenTTL: spelled(method.MaxTokenTTL), Config };
}

export function bindingRuleStub(rule: BindingRule): BindingRuleStub {
  const { ID, Description, CreateIndex, ModifyIndex } = rule;
  return { ID, Description, AuthMethod: rule.AuthMethod, CreateIndex, ModifyIndex };
}

export const bindingRuleView: (rule: BindingRule) => BindingRuleView = withTimestamps;

function withTimestamps<R extends Timed>({
  CreatedAt,
  ModifiedAt,
  ...rest
}: R): Omit<R, keyof Timed> & Record<"CreateTime" | "ModifyTime", Timestamp> {
  return { ...rest, CreateTime: toTimestamp(CreatedAt), ModifyTime: toTimestamp(ModifiedAt) };
}

function spelled(duration: Duration): string {
  return duration === 0 ? "" : formatDuration(duration);
}
