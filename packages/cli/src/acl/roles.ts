import type { AclRole } from "@drover/sdk";
import { clusterCommand, formatFlags } from "../cluster/cluster-command.js";
import { repeated, text, toggle } from "../command-line/flags.js";
import { properties } from "../terminal/layout.js";
import { indexesOf, show, showList } from "./showing.js";

const roleFlags = {
  name: text("name", "Its name, of letters, digits and dashes."),
  description: text("text", "What the role is for."),
  policy: repeated("name", "A policy that it has."),
  ...formatFlags,
};

const create = clusterCommand({
  args: [],
  flags: roleFlags,
  async run(invocation) {
    const { name: Name, description: Description, policy } = invocation.flags;
    const role = await invocation.drover.aclRoles.create({ Name, Description, Policies: linksTo(policy) });
    show(invocation, role, describe);
  },
});

const update = clusterCommand({
  args: ["<id>"],
  details: "Policies that are given are added to those that it has.",
  flags: { ...roleFlags, "no-merge": toggle("Keep nothing but its ID.") },
  async run(invocation) {
    const { drover, flags, args } = invocation;
    const [id = ""] = args;
    const kept = flags["no-merge"] ? undefined : await drover.aclRoles.read({ id });
    const role = await drover.aclRoles.update({
      id,
      ID: id,
      Name: flags.name ?? kept?.Name,
      Description: flags.description ?? kept?.Description,
      Policies: [...(kept?.Policies ?? []), ...linksTo(flags.policy)],
    });
    show(invocation, role, describe);
  },
});

const list = clusterCommand({
  args: [],
  flags: formatFlags,
  run: async (invocation) =>
    showList(invocation, "ACL roles", await invocation.drover.aclRoles.list(), [
      ["ID", ({ ID }) => ID],
      ["Name", ({ Name }) => Name],
      ["Description", ({ Description }) => Description],
      ["Policies", policiesOf],
    ]),
});

const info = clusterCommand({
  args: ["<id>"],
  flags: { "by-name": toggle("The argument is the role's name."), ...formatFlags },
  async run(invocation) {
    const { drover, flags, args } = invocation;
    const [given = ""] = args;
    const reading = flags["by-name"]
      ? drover.aclRoles.readByName({ name: given })
      : drover.aclRoles.read({ id: given });
    show(invocation, await reading, describe);
  },
});

const remove = clusterCommand({
  args: ["<id>"],
  flags: {},
  async run({ drover, terminal, args: [id = ""] }) {
    await drover.aclRoles.delete({ id });
    terminal.print(`ACL role ${id} successfully deleted`);
  },
});

export const commands = { create, update, list, info, delete: remove };

function linksTo(policies: readonly string[]): AclRole["Policies"] {
  return policies.map((Name) => ({ Name }));
}

function policiesOf({ Policies }: AclRole): string {
  return Policies.map(({ Name }) => Name)
    .sort()
    .join();
}

function describe(role: AclRole): string[] {
  const { ID, Name, Description } = role;
  return properties([
    ...Object.entries({ ID, Name, Description, Policies: policiesOf(role) }),
    ...indexesOf(role),
  ]);
}
