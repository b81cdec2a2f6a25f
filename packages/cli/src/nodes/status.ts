import { groupBy } from "@drover/base";
import type { Drover, NodeStub } from "@drover/sdk";
import { clusterCommand, formatFlags, type Session, verboseFlag } from "../cluster/cluster-command.js";
import { mentionNextPage, pageParams, pagingFlags } from "../cluster/paging.js";
import { toggle, type ValuesOf } from "../command-line/flags.js";
import { type Column, tableOf } from "../terminal/layout.js";
import { chooseNode } from "./choose.js";
import { describeNode } from "./describe.js";
import { nodeColumns } from "./listing.js";

const listFlags = {
  allocs: toggle("In the list, count each node's running allocations."),
  os: toggle("In the list, show each node's operating system."),
  quiet: toggle("List only IDs."),
  ...pagingFlags,
  ...verboseFlag,
  ...formatFlags,
};

export const command = clusterCommand({
  args: ["[node]"],
  flags: {
    self: toggle("Describe the node of the agent that is asked."),
    short: toggle("Leave out its events and resources."),
    stats: toggle("Show the use of each of its cores and disks, and of its memory."),
    ...listFlags,
  },
  async run(invocation) {
    const {
      drover,
      terminal,
      flags,
      args: [prefix],
    } = invocation;
    if (!flags.self && prefix === undefined) return listNodes(invocation, flags);
    const id = await chooseNode(drover, prefix, flags);
    if (flags.json) terminal.printJson(await drover.nodes.read({ id }));
    else terminal.print(await describeNode(drover, id, flags));
  },
});

async function listNodes({ drover, terminal }: Session, flags: ValuesOf<typeof listFlags>): Promise<void> {
  const { value: nodes, nextToken } = await drover.nodes.list.withMeta({
    os: flags.os,
    ...pageParams(flags),
  });
  if (flags.json) terminal.printJson(nodes);
  else if (flags.quiet) terminal.print(nodes.map(({ ID }) => ID));
  else if (nodes.length === 0) terminal.print("No nodes registered");
  else
    terminal.print(
      tableOf(nodes, [...nodeColumns(flags), flags.allocs && (await runningAllocations(drover))]),
    );
  mentionNextPage(terminal, nextToken, flags.json || flags.quiet);
}

async function runningAllocations(drover: Drover): Promise<Column<NodeStub>> {
  const running = await drover.allocations.list({
    namespace: "*",
    task_states: false,
    filter: 'ClientStatus == "running"',
  });
  const byNode = groupBy(running, ({ NodeID }) => NodeID);
  return ["Running Allocs", ({ ID }) => byNode.get(ID)?.length ?? 0];
}
