import { decodeText, quote } from "@drover/base";
import { type JobAcl, MOST_RULES_BYTES } from "@drover/model";
import type { AclPolicy, AclPolicyStub } from "@drover/sdk";
import { clusterCommand, formatFlags } from "../cluster/cluster-command.js";
import { unlessMissing } from "../cluster/missing.js";
import { text, UsageError } from "../command-line/flags.js";
import { readSmallInput } from "../command-line/input-file.js";
import { properties, section } from "../terminal/layout.js";
import type { Text } from "../terminal/text.js";
import { show, showList } from "./showing.js";

const apply = clusterCommand({
  args: ["<name>", "<path>"],
  details: `The file, or - for standard input, holds the rules in HCL or JSON. Here -namespace attaches the policy to
    every workload in that namespace, and -job, -group and -task narrow that down.`,
  flags: {
    description: text("text", "What the policy is for."),
    job: text("id", "Attach it to this job. It needs -namespace."),
    group: text("name", "Attach it to this group. It needs -job."),
    task: text("name", "Attach it to this task. It needs -group."),
  },
  async run({ drover, terminal, flags, args: [name = "", path = ""] }) {
    if (flags.job && !flags.namespace) throw new UsageError("-namespace is required if -job is set");
    await drover.aclPolicies.apply({
      name,
      Name: name,
      Description: flags.description,
      Rules: decodeText(await readSmallInput(path, MOST_RULES_BYTES, terminal)).text,
      JobACL: { Namespace: flags.namespace, JobID: flags.job, Group: flags.group, Task: flags.task },
    });
    terminal.print(`Successfully wrote ${quote(name)} ACL policy!`);
  },
});

const list = clusterCommand({
  args: [],
  flags: formatFlags,
  run: async (invocation) =>
    showList(invocation, "policies", await invocation.drover.aclPolicies.list(), [
      ["Name", ({ Name }) => Name],
      ["Description", ({ Description }) => Description],
    ]),
});

const info = clusterCommand({
  args: ["<name>"],
  flags: formatFlags,
  run: async (invocation) =>
    show(invocation, await invocation.drover.aclPolicies.read({ name: invocation.args[0] ?? "" }), describe),
});

const self = clusterCommand({
  args: [],
  flags: formatFlags,
  async run(invocation) {
    const { drover, terminal, flags } = invocation;
    const token = await unlessMissing(drover.aclTokens.self());
    if (token?.Type === "management" && !flags.json)
      return terminal.print("This is a management token. No individual policies are assigned.");
    const attached =
      (field: keyof JobAcl) =>
      ({ JobACL }: AclPolicyStub): string =>
        JobACL ? JobACL[field] || "<not specified>" : "<unavailable>";
    showList(invocation, "policies", await drover.aclPolicies.self(), [
      ["Name", ({ Name }) => Name],
      ["Job ID", attached("JobID")],
      ["Group Name", attached("Group")],
      ["Task Name", attached("Task")],
    ]);
  },
});

const remove = clusterCommand({
  args: ["<name>"],
  flags: {},
  async run({ drover, terminal, args: [name = ""] }) {
    await drover.aclPolicies.delete({ name });
    terminal.print(`Successfully deleted ${name} policy!`);
  },
});

export const commands = { apply, list, info, self, delete: remove };

function describe({ Name, Description, CreateIndex, ModifyIndex, JobACL, Rules }: AclPolicy): Text[] {
  return [
    ...properties(Object.entries({ Name, Description, CreateIndex, ModifyIndex })),
    ...section("Associated Workload", JobACL ? properties(Object.entries({ ...JobACL })) : []),
    ...section("Rules", ["", ...Rules.trimEnd().split(/\r?\n/)]),
  ];
}
