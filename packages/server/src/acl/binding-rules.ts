import type { BindingRuleView, BodyOf } from "@drover/api";
import { DroverError, explain, hasCode } from "@drover/base";
import { type BindingRule, invalid } from "@drover/model";
import { type Catalog, page } from "../lists/listing.js";
import { byId } from "../lists/orders.js";
import { found, type ReadHandlers, type Under } from "../operations/reading.js";
import { indexed, type WriteContext, type WriteHandlers, type Written } from "../operations/writing.js";
import { isSelected } from "./claims.js";
import { bindingRuleStub, bindingRuleView } from "./views.js";

const catalog: Catalog<BindingRule> = {
  table: (tables) => tables.bindingRules,
  order: byId,
  shows: (rights) => rights.isManagement,
  nameOf: ({ ID }) => ID,
  views: () => [bindingRuleView],
  finders: { AuthMethod: (tables, name) => tables.bindingRules.by("method", name) },
};

export const bindingRuleReads: ReadHandlers<Under<"bindingRules">> = {
  "bindingRules.list": (tables, { params }, { rights }) =>
    page(tables, rights, catalog, params, bindingRuleStub),
  "bindingRules.read": (tables, { params }) =>
    bindingRuleView(found(tables.bindingRules.get(params.id), "ACL binding rule")),
};

export const bindingRuleWrites: WriteHandlers<`bindingRules.${"create" | "update" | "delete"}`> = {
  "bindingRules.create": (context, { body }) => put(context, body),
  "bindingRules.update"(context, { params, body }) {
    if (body.ID !== "" && body.ID !== params.id)
      throw new DroverError("invalid", "ACL binding rule ID does not match request path");
    return put(context, { ...body, ID: params.id });
  },
  "bindingRules.delete": async ({ commit }, { params }) =>
    indexed(await commit("bindingRule.delete", { ID: params.id })),
};

async function put(
  { state, commit }: WriteContext,
  spec: BodyOf<"bindingRules.create">,
): Promise<Written<BindingRuleView>> {
  const { ID } = spec;
  const old = state.tables.bindingRules.get(ID);
  if (ID !== "" && !old) throw new DroverError("invalid", `cannot find binding rule ${ID}`);
  const Description = spec.Description || (old?.Description ?? "");
  const AuthMethod = spec.AuthMethod || old?.AuthMethod;
  // Go's client sends an empty one for "as it was", and taking that for "everybody" would let everybody in.
  const Selector = spec.Selector || (old?.Selector ?? "");
  const BindType = spec.BindType ?? old?.BindType;
  const isNameless = BindType === "management";
  const BindName = spec.BindName || (isNameless ? "" : (old?.BindName ?? ""));
  const problems = [
    !AuthMethod && "auth method is missing",
    !BindType && "bind type is missing",
    isNameless && BindName !== "" && "bind name should be empty",
    !isNameless && BindName === "" && "bind name is missing",
    problemOfSelector(Selector),
  ].filter((problem) => problem !== false);
  if (problems.length > 0 || !AuthMethod || !BindType) throw invalid("The binding rule", problems);
  const rule = { ID, Description, AuthMethod, Selector, BindType, BindName };
  const { index, result } = await commit("bindingRule.put", rule);
  return { index, result: bindingRuleView(result) };
}

function problemOfSelector(selector: string): string | false {
  try {
    isSelected(selector, { value: {}, list: {} });
    return false;
  } catch (error) {
    if (!hasCode(error, "invalid")) throw error;
    return `selector is invalid: ${explain(error)}`;
  }
}
