import { clusterCommand, formatFlags, verboseFlag } from "../cluster/cluster-command.js";
import { toggle } from "../command-line/flags.js";
import { printDeployments } from "../deployments/listing.js";
import { describeDeployment } from "../scheduling/deployments.js";
import { findJobKey } from "./listing.js";

export const command = clusterCommand({
  args: ["<job>"],
  flags: {
    latest: toggle("Describe only the latest."),
    all: toggle("Include those of earlier jobs of the same name."),
    ...verboseFlag,
    ...formatFlags,
  },
  async run(invocation) {
    const { drover, terminal, flags, args } = invocation;
    const key = await findJobKey(drover, args[0] ?? "");
    if (!flags.latest)
      return printDeployments(invocation, await drover.jobs.deployments({ ...key, all: flags.all }), flags);
    const latest = await drover.jobs.latestDeployment(key);
    if (flags.json) terminal.printJson(latest);
    else terminal.print(latest ? describeDeployment(latest, flags) : "No deployment found");
  },
});
