import { DroverError, quote } from "@drover/base";
import { clusterCommand, verboseFlag } from "../cluster/cluster-command.js";
import { unlessMissing } from "../cluster/missing.js";
import { detachFlag, followRollout } from "../scheduling/monitor.js";
import { findJobKey } from "./listing.js";
import { submitterFlags, submitterTokens } from "./submitter.js";

export const command = clusterCommand({
  args: ["<job>"],
  details: "It then follows the job, and exits, as `job run` does.",
  flags: { ...detachFlag, ...submitterFlags, ...verboseFlag },
  async run(invocation) {
    const {
      drover,
      terminal,
      flags,
      args: [prefix = ""],
    } = invocation;
    const key = await findJobKey(drover, prefix);
    const job = await drover.jobs.read(key);
    if (!job.Stop) throw new DroverError("conflict", `Job ${quote(job.ID)} has not been stopped`);
    const submission = await unlessMissing(drover.jobs.submission({ ...key, version: job.Version }));
    const { EvalID } = await drover.jobs.register({
      namespace: key.namespace,
      Job: { ...job, Stop: false, ...submitterTokens(invocation, job) },
      Submission: submission,
      // Otherwise this could undo a change made since the job was read.
      EnforceIndex: true,
      JobModifyIndex: job.JobModifyIndex,
    });
    if (EvalID && !flags.detach) return followRollout(invocation, EvalID, flags);
    terminal.print(["Job start successful", ...(EvalID ? [`Evaluation ID: ${EvalID}`] : [])]);
    return 0;
  },
});
