// Auth methods and their binding rules.
import { DroverError } from "@drover/base";
import type { AuthMethod, BindingRule } from "@drover/model";
import type { Transaction } from "../command.js";
import { indexesAndTimes, type Unstamped } from "./stamps.js";

export const loginCommands = {
  "authMethod.put"(tx: Transaction, spec: Unstamped<AuthMethod>): AuthMethod {
    const [usual] = tx.authMethods.by("standing", "default");
    if (spec.Default && usual && usual.Name !== spec.Name)
      throw new DroverError("invalid", `default method already exists: ${usual.Name}`);
    const method = { ...spec, ...indexesAndTimes(tx, tx.authMethods.get(spec.Name)) };
    tx.authMethods.put(method);
    return method;
  },

  /** Its rules go too, or they would bind the logins of the next method to have its name. */
  "authMethod.delete"(tx: Transaction, { Name }: Pick<AuthMethod, "Name">): null {
    const method = tx.authMethods.get(Name);
    if (!method) throw new DroverError("not-found", "ACL auth method not found");
    for (const rule of tx.bindingRules.by("method", Name)) tx.bindingRules.delete(rule);
    tx.authMethods.delete(method);
    return null;
  },

  /** With an empty ID, it makes a new one. */
  "bindingRule.put"(tx: Transaction, spec: Unstamped<BindingRule>): BindingRule {
    const old = tx.bindingRules.get(spec.ID);
    if (spec.ID !== "" && !old) throw new DroverError("invalid", `cannot find binding rule ${spec.ID}`);
    if (!tx.authMethods.get(spec.AuthMethod))
      throw new DroverError("invalid", `ACL auth method ${spec.AuthMethod} not found`);
    const rule = { ...spec, ID: spec.ID || tx.newId(), ...indexesAndTimes(tx, old) };
    tx.bindingRules.put(rule);
    return rule;
  },

  "bindingRule.delete"(tx: Transaction, { ID }: Pick<BindingRule, "ID">): null {
    const rule = tx.bindingRules.get(ID);
    if (!rule) throw new DroverError("not-found", "ACL binding rule not found");
    tx.bindingRules.delete(rule);
    return null;
  },
};
