// Durations are text here, as in "1h0m0s", and empty where there is none. A list with nothing in it is null.
import type { Timestamp } from "@drover/base";
import type {
  AclPolicy,
  AclToken,
  AuthConfig,
  AuthMethod,
  BindingRule,
  Indexed,
  RoleLink,
  Timed,
} from "@drover/model";

interface Times {
  readonly CreateTime: Timestamp;
  readonly ModifyTime: Timestamp;
}

export type PolicyStub = Omit<AclPolicy, "Rules" | "RulesJSON">;

export interface PolicyView extends AclPolicy {
  readonly RulesJSON: AclPolicy["RulesJSON"] & { readonly Raw: string };
}

export interface TokenStub extends Indexed, Pick<AclToken, "AccessorID" | "Name" | "Type" | "Global"> {
  readonly Policies: readonly string[] | null;
  readonly Roles: readonly RoleLink[] | null;
  readonly CreateTime: Timestamp;
  readonly ExpirationTime: Timestamp | null;
  readonly ExpirationTTL: string;
}

export interface TokenView extends TokenStub {
  /** Empty if the key that sealed it is lost. */
  readonly SecretID: string;
}

export interface OneTimeTokenView extends Indexed {
  readonly OneTimeSecretID: string;
  readonly AccessorID: string;
  readonly ExpiresAt: Timestamp;
}

export type AuthConfigView = {
  readonly [K in keyof AuthConfig]: AuthConfig[K] extends number | string ? string : AuthConfig[K] | null;
};

export type AuthMethodStub = Indexed & Pick<AuthMethod, "Name" | "Type" | "Default">;

export interface AuthMethodView extends Omit<AuthMethod, keyof Timed | "MaxTokenTTL" | "Config">, Times {
  readonly MaxTokenTTL: string;
  readonly Config: AuthConfigView;
}

export type BindingRuleStub = Indexed & Pick<BindingRule, "ID" | "Description" | "AuthMethod">;

export type BindingRuleView = Omit<BindingRule, keyof Timed> & Times;
