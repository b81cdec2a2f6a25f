import { quote } from "@drover/base";
import { BIND_TYPES, type BindingRuleSpec, type Written } from "@drover/model";
import type { BindingRule } from "@drover/sdk";
import { clusterCommand, formatFlags } from "../cluster/cluster-command.js";
import { choice, text, UsageError, type ValuesOf } from "../command-line/flags.js";
import { properties } from "../terminal/layout.js";
import { indexesOf, show, showList, utcTime } from "./showing.js";

const ruleFlags = {
  description: text("text", "What the rule is for."),
  "auth-method": text("name", "The auth method whose logins it binds."),
  selector: text("expression", 'Which logins, as in "ops" in list.groups. By default, all.'),
  "bind-type": choice(BIND_TYPES, "What they are given."),
  "bind-name": text("name", "The role or policy. It can hold ${value.NAME}."),
  ...formatFlags,
};

const create = clusterCommand({
  args: [],
  flags: ruleFlags,
  run: async (invocation) =>
    show(invocation, await invocation.drover.bindingRules.create(ruleIn(invocation.flags)), describe),
});

const update = clusterCommand({
  args: ["<id>"],
  details: "What is not given stays.",
  flags: ruleFlags,
  async run(invocation) {
    const { drover, flags, args } = invocation;
    if (flags.selector === "") throw new UsageError("A selector cannot be taken away. Create another rule.");
    show(invocation, await drover.bindingRules.update({ id: args[0] ?? "", ...ruleIn(flags) }), describe);
  },
});

const list = clusterCommand({
  args: [],
  flags: formatFlags,
  run: async (invocation) =>
    showList(invocation, "ACL binding rules", await invocation.drover.bindingRules.list(), [
      ["ID", ({ ID }) => ID],
      ["Description", ({ Description }) => Description],
      ["Auth Method", ({ AuthMethod }) => AuthMethod],
    ]),
});

const info = clusterCommand({
  args: ["<id>"],
  flags: formatFlags,
  run: async (invocation) =>
    show(invocation, await invocation.drover.bindingRules.read({ id: invocation.args[0] ?? "" }), describe),
});

const remove = clusterCommand({
  args: ["<id>"],
  flags: {},
  async run({ drover, terminal, args: [id = ""] }) {
    await drover.bindingRules.delete({ id });
    terminal.print(`ACL binding rule ${id} successfully deleted`);
  },
});

export const commands = { create, update, list, info, delete: remove };

function ruleIn(flags: ValuesOf<typeof ruleFlags>): Written<typeof BindingRuleSpec> {
  return {
    Description: flags.description,
    AuthMethod: flags["auth-method"],
    Selector: flags.selector,
    BindType: flags["bind-type"],
    BindName: flags["bind-name"],
  };
}

function describe(rule: BindingRule): string[] {
  return properties([
    ["ID", rule.ID],
    ["Description", rule.Description],
    ["Auth Method", rule.AuthMethod],
    ["Selector", quote(rule.Selector)],
    ["Bind Type", rule.BindType],
    ["Bind Name", rule.BindName],
    ["Create Time", utcTime(rule.CreateTime)],
    ["Modify Time", utcTime(rule.ModifyTime)],
    ...indexesOf(rule),
  ]);
}
