import type { ReadPreparations } from "../operations/reading.js";
import { authMethodReads, authMethodWrites } from "./auth-methods.js";
import { bindingRuleReads, bindingRuleWrites } from "./binding-rules.js";
import { bootstrapWrites } from "./bootstrap.js";
import { loginWrites } from "./login.js";
import { oneTimeWrites } from "./one-time.js";
import { policyReads, policyWrites } from "./policies.js";
import { roleReads, roleWrites } from "./roles.js";
import { tokenReads, tokenWrites } from "./tokens.js";

export const aclReads = {
  ...policyReads,
  ...roleReads,
  ...tokenReads,
  ...authMethodReads,
  ...bindingRuleReads,
};

export const aclPreparations: ReadPreparations = {
  "aclTokens.read": ({ keyring }) => keyring.load(),
  "replicas.list": ({ keyring }) => keyring.load(),
};

export const aclWrites = {
  ...bootstrapWrites,
  ...policyWrites,
  ...roleWrites,
  ...tokenWrites,
  ...oneTimeWrites,
  ...authMethodWrites,
  ...bindingRuleWrites,
  ...loginWrites,
};
