// Exchanges a JWT for a token, by an auth method and its binding rules.
import { type Dictionary, DroverError, hasCode, quote, unlessAborted } from "@drover/base";
import type { NewToken, Tables } from "@drover/fsm";
import { type AuthMethod, type BindingRule, fillIn, LONGEST_TOKEN_NAME } from "@drover/model";
import type { WriteContext, WriteHandlers } from "../operations/writing.js";
import { type Identity, identityIn, isSelected } from "./claims.js";
import { aclOf } from "./settings.js";
import { issue } from "./tokens.js";

const MOST_JWT_BYTES = 64 << 10;

export const loginWrites: WriteHandlers<"acl.login"> = {
  async "acl.login"(context, { body: { AuthMethodName, LoginToken } }) {
    const { state, raft, signal } = context;
    if (LoginToken.length > MOST_JWT_BYTES)
      throw new DroverError("too-large", `A login token can be at most ${MOST_JWT_BYTES >> 10} KiB.`);
    // A leader that has been replaced would refuse by rules that are out of date.
    await raft.readBarrier(signal);
    const method = methodNamed(state.tables, AuthMethodName);
    const identity = await identify(context, method, LoginToken);
    if (state.tables.authMethods.get(method.Name) !== method)
      throw new DroverError("unavailable", "The auth method was changed during the login.");

    const variables = variablesOf(method, identity);
    const rules = state.tables.bindingRules
      .by("method", method.Name)
      .filter((rule) => applies(context, rule, identity));
    return issue(context, {
      Name: fillIn(method.TokenNameFormat, variables)
        .text.slice(0, LONGEST_TOKEN_NAME)
        .replace(/\p{Surrogate}/gu, ""),
      Global: method.TokenLocality === "global",
      ExpiresAt: null,
      ExpirationTTL: method.MaxTokenTTL,
      ...earnings(state.tables, rules, variables),
    });
  },
};

function methodNamed({ authMethods }: Tables, name: string): AuthMethod {
  const method = name === "" ? authMethods.by("standing", "default")[0] : authMethods.get(name);
  if (method) return method;
  throw new DroverError(
    "invalid",
    name === ""
      ? "missing auth method name, and no method is the default"
      : `auth-method ${quote(name.slice(0, 130))} not found`,
  );
}

async function identify(context: WriteContext, { Config }: AuthMethod, jwt: string): Promise<Identity> {
  try {
    const payload = await unlessAborted(aclOf(context).signatures.verify(jwt.trim(), Config), context.signal);
    return identityIn(payload, Config, context.clock.now());
  } catch (error) {
    if (!hasCode(error, "unauthenticated")) throw error;
    throw new DroverError("unauthenticated", `unable to validate provided token: ${error.message}`);
  }
}

/** One rule that does not fit the claims must not stop the others. */
function applies({ log }: WriteContext, { ID, Selector }: BindingRule, identity: Identity): boolean {
  try {
    return isSelected(Selector, identity);
  } catch (error) {
    if (!hasCode(error, "invalid")) throw error;
    log.warn({ rule: ID }, "a binding rule's selector does not fit the claims of a login");
    return false;
  }
}

function variablesOf({ Name, Type }: AuthMethod, { value }: Identity): Dictionary<string> {
  const values = Object.entries(value).map(([name, text]) => [`value.${name}`, text] as const);
  return { auth_method_name: Name, auth_method_type: Type, ...Object.fromEntries(values) };
}

/** Only roles and policies that exist: a claim must not stake out a name that is given a meaning later. */
function earnings(
  { aclPolicies, aclRoles }: Tables,
  rules: readonly BindingRule[],
  variables: Dictionary<string>,
): Pick<NewToken, "Type" | "Policies" | "Roles"> {
  if (rules.some(({ BindType }) => BindType === "management"))
    return { Type: "management", Policies: [], Roles: [] };
  const namesOf = (type: BindingRule["BindType"]): string[] => {
    const names = rules
      .filter(({ BindType }) => BindType === type)
      .map(({ BindName }) => fillIn(BindName, variables));
    return [...new Set(names.filter(({ isComplete }) => isComplete).map(({ text }) => text))].sort();
  };
  const Policies = namesOf("policy").filter((name) => aclPolicies.get(name));
  const Roles = namesOf("role").flatMap((Name) => aclRoles.by("name", Name).map(({ ID }) => ({ ID, Name })));
  if (Policies.length + Roles.length === 0)
    throw new DroverError("invalid", "no role or policy bindings matched");
  return { Type: "client", Policies, Roles };
}
