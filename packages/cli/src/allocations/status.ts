import { clusterCommand, formatFlags, verboseFlag } from "../cluster/cluster-command.js";
import { toggle, UsageError } from "../command-line/flags.js";
import { describeAllocation, outlineAllocation } from "./describe.js";
import { findAllocation } from "./listing.js";

export const command = clusterCommand({
  args: ["[allocation]"],
  details: "With -json and no ID, it lists every allocation.",
  flags: {
    short: toggle("Show only each task's latest event."),
    stats: toggle("Show all that is measured of each task's CPU and memory."),
    ...verboseFlag,
    ...formatFlags,
  },
  async run({ drover, terminal, flags, args: [prefix] }) {
    if (prefix === undefined) {
      if (!flags.json) throw new UsageError("This command needs an allocation's ID, or -json.");
      return terminal.printJson(await drover.allocations.list());
    }
    const allocation = await findAllocation(drover, prefix);
    if (flags.json) return terminal.printJson(allocation);
    terminal.print(
      flags.short
        ? outlineAllocation(allocation, flags)
        : await describeAllocation(drover, allocation, flags),
    );
  },
});
