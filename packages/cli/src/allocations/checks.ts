import { clusterCommand, formatFlags, verboseFlag } from "../cluster/cluster-command.js";
import { describeChecks } from "./check-results.js";
import { findAllocation } from "./listing.js";

export const command = clusterCommand({
  args: ["<allocation>"],
  flags: { ...verboseFlag, ...formatFlags },
  async run({ drover, terminal, flags, args: [prefix = ""] }) {
    const { ID: id } = await findAllocation(drover, prefix);
    const results = await drover.allocations.checks({ id });
    return flags.json ? terminal.printJson(results) : terminal.print(describeChecks(results));
  },
});
