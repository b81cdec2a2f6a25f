import { DroverError, quote } from "@drover/base";
import { clusterCommand, verboseFlag } from "../cluster/cluster-command.js";
import { choice, repeated, toggle, UsageError } from "../command-line/flags.js";
import { batchSizeFlag, batchWaitFlag } from "../restarts/batches.js";
import { RollingRestart } from "../restarts/rolling.js";
import { checkNames, targetsAmong } from "../restarts/targets.js";
import { hurryFlag } from "../scheduling/monitor.js";
import { confirm } from "../terminal/confirm.js";
import { findJobKey } from "./listing.js";

export const command = clusterCommand({
  args: ["<job>"],
  details: `Each batch is done when its tasks run again. The job keeps its version, and no deployment watches their
    health. Ending the command ends the restart.`,
  flags: {
    "batch-size": batchSizeFlag,
    "batch-wait": batchWaitFlag,
    group: repeated("name", "Restart only this group."),
    task: repeated("name", "Restart only this task."),
    "all-tasks": toggle("Also run again the tasks that have finished."),
    reschedule: toggle("Replace the allocations, perhaps on other nodes."),
    ...hurryFlag,
    "on-error": choice(["ask", "fail"], "Whether to go on after a batch with errors. Default: ask."),
    yes: toggle("Do not ask, and go on after errors unless -on-error is fail."),
    ...verboseFlag,
  },
  async run(invocation) {
    const {
      drover,
      terminal,
      flags,
      args: [prefix = ""],
    } = invocation;
    if (flags.task.length > 0 && flags["all-tasks"])
      throw new UsageError("-all-tasks cannot be used with -task.");
    if (flags.task.length > 0 && flags.reschedule)
      throw new UsageError("-reschedule cannot be used with -task.");
    if (flags["batch-wait"] === "ask" && !flags.yes && !terminal.canAsk)
      throw new UsageError("-batch-wait=ask needs a terminal.");

    const key = await findJobKey(drover, prefix);
    const question = `Are you sure you want to restart job ${quote(key.id)}?`;
    if (key.id !== prefix && !flags.yes && !(await confirm(terminal, question, "restarted")))
      return terminal.print("Job restart canceled");
    const job = await drover.jobs.read(key);
    checkNames(job, flags);
    if (flags.reschedule && job.Type === "sysbatch") {
      throw new DroverError("invalid", 'Jobs of type "sysbatch" are not allowed to be rescheduled.', {
        hint: "Each version runs once on a node. Restart its tasks in place, or submit a changed job.",
      });
    }
    const targets = targetsAmong(await drover.jobs.allocations(key), flags);
    if (targets.length === 0) return terminal.print("No allocations to restart");
    // With nobody to ask, an error is the end.
    const onError = flags.yes || terminal.canAsk ? flags["on-error"] : "fail";
    return new RollingRestart(invocation, { ...flags, "on-error": onError }).run(targets);
  },
});
