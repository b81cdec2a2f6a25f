import { clusterCommand, formatFlags } from "../cluster/cluster-command.js";
import { text } from "../command-line/flags.js";
import { describeFindings } from "./explanation.js";
import { findJobKey } from "./listing.js";

export const command = clusterCommand({
  args: ["<job>"],
  details: `It tells of allocations that find no node, with the smallest change that would fit; of a stalled
    deployment; of tasks that crash, or wait for a template or a volume; and of dependencies and queues.`,
  flags: {
    node: text("name", "Say only whether this node can take the job, and if not, why."),
    ...formatFlags,
  },
  async run({ drover, terminal, flags, args: [prefix = ""] }) {
    const explanation = await drover.jobs.why({ ...(await findJobKey(drover, prefix)), node: flags.node });
    if (flags.json) terminal.printJson(explanation);
    else terminal.print([explanation.Summary, ...describeFindings(explanation)]);
  },
});
