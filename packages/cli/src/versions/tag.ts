import { quote } from "@drover/base";
import { clusterCommand } from "../cluster/cluster-command.js";
import { text, UsageError, whole } from "../command-line/flags.js";
import { findJobKey } from "../jobs/listing.js";

export const command = clusterCommand({
  args: ["<job>"],
  details: "A tagged version is never pruned. It has one tag, so this takes the place of any other.",
  flags: {
    name: text("name", "The tag. Required."),
    description: text("text", "What to say about the version."),
    version: whole("The version, if not the current one.", undefined),
  },
  async run({ drover, terminal, flags: { name, description, version }, args: [prefix = ""] }) {
    if (!name) throw new UsageError("This command needs -name.");
    const key = await findJobKey(drover, prefix);
    const Version = version ?? (await drover.jobs.read(key)).Version;
    await drover.jobs.tag({ ...key, name, Version, Description: description });
    terminal.print(`Job version ${Version} tagged with name ${quote(name)}`);
  },
});
