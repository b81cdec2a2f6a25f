import { clusterCommand } from "../cluster/cluster-command.js";
import { followFlags } from "../deployments/steering.js";
import { followRollout } from "../scheduling/monitor.js";
import { findJobKey } from "./listing.js";

export const command = clusterCommand({
  args: ["<job>"],
  details:
    "It launches even if prohibit_overlap is set. It then follows the launch, and exits, as `job run` does.",
  flags: followFlags,
  async run(invocation) {
    const { drover, terminal, flags, args } = invocation;
    const key = await findJobKey(drover, args[0] ?? "", ({ Periodic }) => Periodic);
    const { EvalID } = await drover.jobs.forceLaunch(key);
    if (!flags.detach) return followRollout(invocation, EvalID, flags);
    terminal.print(["Force periodic successful", `Evaluation ID: ${EvalID}`]);
    return 0;
  },
});
