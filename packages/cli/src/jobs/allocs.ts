import { allocationTable, newestFirst } from "../allocations/listing.js";
import { clusterCommand, formatFlags, verboseFlag } from "../cluster/cluster-command.js";
import { toggle } from "../command-line/flags.js";
import { findJobKey } from "./listing.js";

export const command = clusterCommand({
  args: ["<job>"],
  flags: { all: toggle("Include those of earlier jobs of the same name."), ...verboseFlag, ...formatFlags },
  async run({ drover, terminal, flags, args: [prefix = ""] }) {
    const key = await findJobKey(drover, prefix);
    const allocations = await drover.jobs.allocations({ ...key, all: flags.all });
    if (flags.json) terminal.printJson(newestFirst(allocations));
    else terminal.print(allocationTable(allocations, flags));
  },
});
