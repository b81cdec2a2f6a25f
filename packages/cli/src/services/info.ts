import type { ServiceRegistration } from "@drover/sdk";
import { clusterCommand, formatFlags, verboseFlag } from "../cluster/cluster-command.js";
import { mentionNextPage, pageParams, pagingFlags } from "../cluster/paging.js";
import { toggle } from "../command-line/flags.js";
import { shortId } from "../terminal/format.js";
import { properties, tableOf } from "../terminal/layout.js";
import { addressOf, NONE_FOUND, tagList } from "./listing.js";

export const command = clusterCommand({
  args: ["<service name>"],
  flags: {
    passing: toggle("Leave out instances whose checks fail, or have yet to run."),
    ...pagingFlags,
    ...verboseFlag,
    ...formatFlags,
  },
  async run({ drover, terminal, flags, args: [name = ""] }) {
    const { value: instances, nextToken } = await drover.services.read.withMeta({
      name,
      passing: flags.passing,
      ...pageParams(flags),
    });
    if (flags.json) terminal.printJson(instances);
    else if (instances.length === 0) terminal.print(NONE_FOUND);
    else if (flags.verbose) terminal.print(instances.flatMap((one) => ["", ...describe(one)]).slice(1));
    else
      terminal.print(
        tableOf(instances, [
          ["Job ID", ({ JobID }) => JobID],
          ["Address", addressOf],
          ["Tags", ({ Tags }) => tagList(Tags)],
          ["Node ID", ({ NodeID }) => shortId(NodeID, flags)],
          ["Alloc ID", ({ AllocID }) => shortId(AllocID, flags)],
          ["Health", ({ Health }) => Health],
          drover.namespace === "*" && ["Namespace", ({ Namespace }) => Namespace],
        ]),
      );
    mentionNextPage(terminal, nextToken, flags.json);
  },
});

function describe(instance: ServiceRegistration): string[] {
  return properties([
    ["ID", instance.ID],
    ["Service Name", instance.ServiceName],
    ["Namespace", instance.Namespace],
    ["Job ID", instance.JobID],
    ["Alloc ID", instance.AllocID],
    ["Node ID", instance.NodeID],
    ["Datacenter", instance.Datacenter],
    ["Address", addressOf(instance)],
    ["Tags", tagList(instance.Tags)],
    ["Health", instance.Health],
  ]);
}
