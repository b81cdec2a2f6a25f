import { quote } from "@drover/base";
import { clusterCommand } from "../cluster/cluster-command.js";
import { toggle } from "../command-line/flags.js";
import { followFlags, THEN_FOLLOWS } from "../deployments/steering.js";
import { followRollout } from "../scheduling/monitor.js";
import { shortId } from "../terminal/format.js";
import { findJobKey } from "./listing.js";

export const command = clusterCommand({
  args: ["<job>"],
  details: THEN_FOLLOWS,
  flags: {
    "force-reschedule": toggle("Retry its failed allocations now, whatever delay or attempts are left."),
    ...followFlags,
  },
  async run(invocation) {
    const { drover, terminal, flags, args } = invocation;
    const key = await findJobKey(drover, args[0] ?? "");
    const { EvalID } = await drover.jobs.evaluate({
      ...key,
      EvalOptions: { ForceReschedule: flags["force-reschedule"] },
    });
    if (!flags.detach) return followRollout(invocation, EvalID, flags);
    terminal.print(`Created eval ID: ${quote(shortId(EvalID, flags))}`);
    return 0;
  },
});
