import { quote } from "@drover/base";
import { clusterCommand } from "../cluster/cluster-command.js";
import { text, UsageError } from "../command-line/flags.js";
import { findJobKey } from "../jobs/listing.js";

export const command = clusterCommand({
  args: ["<job>"],
  details: "A version that was kept only for its tag is pruned.",
  flags: { name: text("name", "The tag. Required.") },
  async run({ drover, terminal, flags: { name }, args: [prefix = ""] }) {
    if (!name) throw new UsageError("This command needs -name.");
    const key = await findJobKey(drover, prefix);
    await drover.jobs.untag({ ...key, name });
    terminal.print(`Tag ${quote(name)} removed from job ${quote(key.id)}`);
  },
});
