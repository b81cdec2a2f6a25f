// What a login by an auth method earns, if its claims pass a selector.
import type { Indexed } from "../cluster/row.js";
import { block, oneOf, string } from "../schema/index.js";
import type { Timed } from "./auth-method.js";
import { problemsOfTemplate } from "./name-template.js";
import { hasShortDescription, readBack } from "./naming.js";

export const BIND_TYPES = ["role", "policy", "management"] as const;

export interface BindingRule extends Indexed, Timed {
  readonly ID: string;
  readonly Description: string;
  readonly AuthMethod: string;
  /** A filter on `value` and `list`. An empty one passes all. */
  readonly Selector: string;
  readonly BindType: (typeof BIND_TYPES)[number];
  readonly BindName: string;
}

/** Without an ID, it is a new one. With one, what it leaves out or empty stays as it was. */
export const BindingRuleSpec = block("binding rule", {
  ID: string(),
  Description: string(),
  AuthMethod: string(),
  Selector: string(),
  BindType: oneOf(...BIND_TYPES)
    .optional()
    .hcl("BindType"),
  BindName: string(),
  ...readBack,
}).check(hasShortDescription, ({ BindName }) => problemsOfTemplate("BindName", BindName));
