// Whether somebody's token would let them do what their job will have a client do.
import { quote } from "@drover/base";
import type { Pattern, Rule } from "./rules.js";

const DEFAULT = "default";

export interface ConsulRights {
  readonly isManagement: boolean;
  /** The token's own. Empty where Consul has none. */
  readonly namespace: string;
  /** Of its policies and its roles'. A service identity counts as a rule at the top of one. */
  readonly rules: readonly Rule[];
}

export interface ConsulUse {
  /** Empty if the job sets none. */
  readonly namespace: string;
  /** Undefined for a template, which may read any key. */
  readonly service: string | undefined;
}

export function reasonToDeny(rights: ConsulRights, use: ConsulUse): string | undefined {
  if (rights.isManagement) return undefined;
  const [own, used] = [rights.namespace || DEFAULT, use.namespace || DEFAULT];
  if (own !== DEFAULT && own !== used)
    return use.namespace === ""
      ? `consul ACL token requires using namespace ${quote(own)}`
      : `consul ACL token cannot use namespace ${quote(used)}`;

  const rules = rights.rules.filter(({ namespace }) => (namespace ? matches(namespace, used) : own === used));
  const about = (wanted: Rule["resource"]): Rule[] => rules.filter(({ resource }) => resource === wanted);
  const lacks = "insufficient Consul ACL permissions to";
  if (use.service === undefined) return readsAll(about("key")) ? undefined : `${lacks} use template`;
  return writes(about("service"), use.service) ? undefined : `${lacks} write service ${quote(use.service)}`;
}

function readsAll(rules: readonly Rule[]): boolean {
  const policies = rules.flatMap(({ pattern, policy }) =>
    pattern.isPrefix && pattern.text === "" ? policy : [],
  );
  return !policies.includes("deny") && policies.some((policy) => ["read", "list", "write"].includes(policy));
}

/** As in Consul, the most particular rule decides. Between equals, `deny` beats `write`, and that beats `read`. */
function writes(rules: readonly Rule[], name: string): boolean {
  // A node fills in the rest, so it could be anything.
  const [stem = ""] = name.split("${", 1);
  const covers = (pattern: Pattern): boolean => matches(pattern, name) || isAny(pattern);
  const touches = (pattern: Pattern): boolean =>
    covers(pattern) || (stem !== name && pattern.text.startsWith(stem));
  const closest = (policy: string, applies: (pattern: Pattern) => boolean): number =>
    rules
      .filter((rule) => rule.policy === policy && applies(rule.pattern))
      .reduce((most, { pattern }) => Math.max(most, particularityOf(pattern)), -1);
  const allowing = closest("write", covers);
  return allowing > closest("deny", touches) && allowing >= closest("read", touches);
}

function particularityOf(pattern: Pattern): number {
  return isAny(pattern) ? 0 : pattern.isPrefix ? pattern.text.length : Infinity;
}

function isAny({ text, isPrefix }: Pattern): boolean {
  return text === "*" && !isPrefix;
}

function matches({ text, isPrefix }: Pattern, name: string): boolean {
  return isPrefix ? name.startsWith(text) : name === text;
}
