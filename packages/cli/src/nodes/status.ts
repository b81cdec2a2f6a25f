import { DroverError, groupBy, lookUp } from "@drover/base";
import type { Drover, NodeStub } from "@drover/sdk";
import { clusterCommand, formatFlags, type Session, verboseFlag } from "../cluster/cluster-command.js";
import { findOne } from "../cluster/prefixes.js";
import { lacking, text, toggle, UsageError, type ValuesOf, whole } from "../command-line/flags.js";
import { type Detail, shortId } from "../terminal/format.js";
import { type Column, tableOf } from "../terminal/layout.js";
import { describeNode } from "./describe.js";

const listFlags = {
  allocs: toggle("In the list, count each node's running allocations."),
  os: toggle("In the list, show each node's operating system."),
  quiet: toggle("List only IDs."),
  "per-page": whole("List at most this many.", undefined),
  "page-token": text("token", "Where the page before left off."),
  ...verboseFlag,
  ...formatFlags,
};

export const command = clusterCommand({
  args: ["[node]"],
  flags: {
    self: toggle("Describe the node of the agent that is asked."),
    short: toggle("Leave out its events and resources."),
    ...listFlags,
    ...lacking("stats", "filter"),
  },
  async run(invocation) {
    const {
      drover,
      terminal,
      flags,
      args: [prefix],
    } = invocation;
    if (flags.self && prefix !== undefined) throw new UsageError("Give -self or a node's ID, not both.");
    if (!flags.self && prefix === undefined) return listNodes(invocation, flags);
    const id = prefix === undefined ? await ownNode(drover) : await findNode(drover, prefix);
    if (flags.json) terminal.printJson(await drover.nodes.read({ id }));
    else terminal.print(await describeNode(drover, id, flags));
  },
});

async function ownNode(drover: Drover): Promise<string> {
  const id = (await drover.agent.self()).stats.client?.node_id;
  if (id) return id;
  throw new DroverError("invalid", "The agent is not a client, so it has no node.", {
    hint: "Give a client's -address.",
  });
}

async function findNode(drover: Drover, typed: string): Promise<string> {
  const node = await findOne(typed.toLowerCase(), {
    noun: "node",
    search: (prefix) => drover.nodes.list({ prefix }),
    list: (matches) => tableOf(matches, columns({ verbose: true })),
  });
  return node.ID;
}

async function listNodes({ drover, terminal }: Session, flags: ValuesOf<typeof listFlags>): Promise<void> {
  const page = { os: flags.os, per_page: flags["per-page"], next_token: flags["page-token"] };
  const { value: nodes, nextToken } = await drover.nodes.list.withMeta(page);
  if (flags.json) terminal.printJson(nodes);
  else if (flags.quiet) terminal.print(nodes.map(({ ID }) => ID));
  else if (nodes.length === 0) terminal.print("No nodes registered");
  else
    terminal.print(tableOf(nodes, [...columns(flags), flags.allocs && (await runningAllocations(drover))]));
  if (nextToken)
    terminal.complain(`There are more. For the next page, add -page-token ${nextToken}`, "yellow");
}

function columns(detail: Detail & { os?: boolean }): Column<NodeStub>[] {
  return [
    ["ID", ({ ID }) => shortId(ID, detail)],
    ["Node Pool", ({ NodePool }) => NodePool],
    ["DC", ({ Datacenter }) => Datacenter],
    ["Name", ({ Name }) => Name],
    ["Class", ({ NodeClass }) => NodeClass],
    detail.os === true && ["OS", ({ Attributes }) => lookUp(Attributes, "os.name") ?? ""],
    detail.verbose && ["Address", ({ Address }) => Address],
    detail.verbose && ["Version", ({ Version }) => Version],
    ["Drain", ({ Drain }) => Drain],
    ["Eligibility", ({ SchedulingEligibility }) => SchedulingEligibility],
    ["Status", ({ Status }) => Status],
  ];
}

async function runningAllocations(drover: Drover): Promise<Column<NodeStub>> {
  const all = await drover.allocations.list({ namespace: "*", task_states: false });
  const byNode = groupBy(
    all.filter(({ ClientStatus }) => ClientStatus === "running"),
    ({ NodeID }) => NodeID,
  );
  return ["Running Allocs", ({ ID }) => byNode.get(ID)?.length ?? 0];
}
