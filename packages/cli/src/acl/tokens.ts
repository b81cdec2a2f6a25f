import { DroverError, fromTimestamp, systemClock } from "@drover/base";
import { ANONYMOUS, type RoleLink } from "@drover/model";
import { clusterCommand, formatFlags } from "../cluster/cluster-command.js";
import { unlessMissing } from "../cluster/missing.js";
import { mentionNextPage, pageParams, pagingFlags } from "../cluster/paging.js";
import { choice, period, repeated, text, toggle, type ValuesOf } from "../command-line/flags.js";
import { describeToken, show, showList } from "./showing.js";

const grantFlags = {
  name: text("text", "A name for people to read."),
  type: choice(["client", "management"], "A management token may do anything. A new one is a client."),
  policy: repeated("name", "A policy that it has."),
  "role-id": repeated("id", "A role that it has."),
  "role-name": repeated("name", "A role that it has."),
  ...formatFlags,
};

const create = clusterCommand({
  args: [],
  flags: {
    ...grantFlags,
    global: toggle("Mark it as good in every region."),
    ttl: period("How long it lasts. By default, until it is deleted."),
  },
  async run(invocation) {
    const { drover, flags } = invocation;
    const token = await drover.aclTokens.create({
      Name: flags.name,
      Type: flags.type ?? "client",
      Policies: flags.policy,
      Roles: rolesIn(flags),
      Global: flags.global,
      ExpirationTTL: flags.ttl,
    });
    show(invocation, token, describeToken);
  },
});

const update = clusterCommand({
  args: ["<accessor>"],
  details: "Policies that are given replace all that it had, and so do roles. The rest stays.",
  flags: grantFlags,
  async run(invocation) {
    const { drover, flags, args } = invocation;
    const [id = ""] = args;
    const old = await drover.aclTokens.read({ id });
    const Type = flags.type ?? old.Type;
    const orKept = <T>(given: readonly T[], kept: readonly T[] | null): readonly T[] | null =>
      given.length > 0 || Type === "management" ? given : kept;
    const token = await drover.aclTokens.update({
      id,
      AccessorID: id,
      Name: flags.name ?? old.Name,
      Type,
      Policies: orKept(flags.policy, old.Policies),
      Roles: orKept(rolesIn(flags), old.Roles),
    });
    show(invocation, token, describeToken);
  },
});

const list = clusterCommand({
  args: [],
  flags: { ...formatFlags, ...pagingFlags },
  async run(invocation) {
    const { drover, terminal, flags } = invocation;
    const { value, nextToken } = await drover.aclTokens.list.withMeta(pageParams(flags));
    showList(invocation, "tokens", value, [
      ["Name", ({ Name }) => Name],
      ["Type", ({ Type }) => Type],
      ["Global", ({ Global }) => Global],
      ["Accessor ID", ({ AccessorID }) => AccessorID],
      ["Expired", ({ ExpirationTime: end }) => end !== null && fromTimestamp(end) <= systemClock.now()],
    ]);
    mentionNextPage(terminal, nextToken, flags.json);
  },
});

const info = clusterCommand({
  args: ["<accessor>"],
  flags: formatFlags,
  run: async (invocation) =>
    show(invocation, await invocation.drover.aclTokens.read({ id: invocation.args[0] ?? "" }), describeToken),
});

const self = clusterCommand({
  args: [],
  flags: formatFlags,
  async run(invocation) {
    const token = await unlessMissing(invocation.drover.aclTokens.self());
    if (token?.AccessorID === ANONYMOUS)
      throw new DroverError("invalid", "No token present in the environment or set via the CLI flag");
    show(invocation, token ?? null, (found) =>
      found
        ? describeToken(found)
        : ["No ACL token found: this is a workload identity. For its policies, run: drover acl policy self"],
    );
  },
});

const remove = clusterCommand({
  args: ["<accessor>"],
  flags: {},
  async run({ drover, terminal, args: [id = ""] }) {
    await drover.aclTokens.delete({ id });
    terminal.print(`Token ${id} successfully deleted`);
  },
});

export const commands = { create, update, list, info, self, delete: remove };

function rolesIn(flags: ValuesOf<typeof grantFlags>): RoleLink[] {
  return [
    ...flags["role-id"].map((ID) => ({ ID, Name: "" })),
    ...flags["role-name"].map((Name) => ({ ID: "", Name })),
  ];
}
