import { quote } from "@drover/base";
import { clusterCommand, verboseFlag } from "../cluster/cluster-command.js";
import { toggle, whole } from "../command-line/flags.js";
import { detachFlag, followEvaluation, hurryFlag } from "../scheduling/monitor.js";
import { confirm } from "../terminal/confirm.js";
import { findJobKey } from "./listing.js";

export const command = clusterCommand({
  args: ["<job>..."],
  details: "It asks first if it was given only the start of a job's ID.",
  flags: {
    purge: toggle("Also forget the job and its history."),
    yes: toggle("Do not ask."),
    "eval-priority": whole("The evaluation's priority, if not the job's.", undefined),
    ...hurryFlag,
    ...detachFlag,
    ...verboseFlag,
    // It is for multiregion jobs, of which there are none.
    global: toggle(""),
  },
  async run(invocation) {
    const { drover, terminal, flags, args } = invocation;
    // All are found before any is stopped, so that a slip in one name changes nothing.
    const found = await Promise.all(args.map((prefix) => findJobKey(drover, prefix)));
    const jobs = [...new Map(found.map((key) => [`${key.namespace}/${key.id}`, key])).values()];
    const guessed = jobs.map(({ id }) => id).filter((id) => !args.includes(id));
    const question = `Are you sure you want to stop job ${guessed.map(quote).join(" and ")}?`;
    if (guessed.length > 0 && !flags.yes && !(await confirm(terminal, question, "stopped")))
      return terminal.print("Cancelling job stop");

    for (const key of jobs) {
      const { EvalID } = await drover.jobs.stop({
        ...key,
        purge: flags.purge,
        eval_priority: flags["eval-priority"],
        no_shutdown_delay: flags["no-shutdown-delay"],
      });
      if (EvalID === "") continue;
      // Its deployment is not followed: being cancelled is what was asked for.
      if (flags.detach) terminal.print(EvalID);
      else await followEvaluation(invocation, EvalID, flags);
    }
  },
});
