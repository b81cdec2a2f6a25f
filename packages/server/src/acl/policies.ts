import type { Principal } from "@drover/acl";
import { denied } from "@drover/api";
import { DroverError, hasCode, quote } from "@drover/base";
import { readPolicyRules } from "@drover/jobspec";
import { type AclPolicy, ANONYMOUS, type Rules } from "@drover/model";
import { type Catalog, page, select } from "../lists/listing.js";
import { byId } from "../lists/orders.js";
import { found, type ReadHandlers, type Under } from "../operations/reading.js";
import { indexed, namedAs, type WriteHandlers } from "../operations/writing.js";
import { policyStub, policyView } from "./views.js";

export const policyReads: ReadHandlers<Under<"aclPolicies">> = {
  "aclPolicies.list": (tables, { params }, { principal, rights }) =>
    page(tables, rights, catalogFor(principal), params, policyStub),

  "aclPolicies.self"(tables, _input, { principal, rights }) {
    if (principal.Kind === "anonymous") throw denied(principal, "a token");
    return Array.from(select(tables, rights, catalogFor(principal), {}), policyStub);
  },

  "aclPolicies.read"(tables, { params: { name } }, { principal }) {
    if (!principal.IsManagement && name !== ANONYMOUS && !namesHeldBy(principal).has(name))
      throw denied(principal, `a management token, or one with the policy ${quote(name)}`);
    return policyView(found(tables.aclPolicies.get(name), "ACL policy"));
  },
};

export const policyWrites: WriteHandlers<`aclPolicies.${"apply" | "delete"}`> = {
  async "aclPolicies.apply"({ commit }, { params, body }) {
    const { Name, Description, Rules: text, JobACL } = namedAs(params.name, body, "ACL policy");
    const RulesJSON = parse(Name, text);
    const attachment = JobACL?.Namespace ? JobACL : null;
    return indexed(
      await commit("aclPolicy.put", { Name, Description, Rules: text, RulesJSON, JobACL: attachment }),
    );
  },

  "aclPolicies.delete": async ({ commit }, { params }) =>
    indexed(await commit("aclPolicy.delete", { Name: params.name })),
};

function parse(name: string, text: string): Rules {
  try {
    return readPolicyRules(name, text);
  } catch (error) {
    if (!hasCode(error, "invalid")) throw error;
    throw new DroverError("invalid", `failed to parse rules: ${error.message}`);
  }
}

function namesHeldBy({ Policies }: Principal): Set<string> {
  return new Set(Policies.map(({ Name }) => Name));
}

function catalogFor(principal: Principal): Catalog<AclPolicy> {
  const held = namesHeldBy(principal);
  return {
    table: (tables) => tables.aclPolicies,
    order: byId,
    shows: (_rights, { Name }) => held.has(Name),
    nameOf: ({ Name }) => Name,
  };
}
