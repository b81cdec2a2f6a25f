import { complete, Job, spellOut } from "@drover/model";
import { clusterCommand, verboseFlag } from "../cluster/cluster-command.js";
import { lacking, toggle, whole } from "../command-line/flags.js";
import { detachFlag, followRollout } from "../scheduling/monitor.js";
import { describeNextLaunch } from "./family.js";
import { homeOf, jobFileFlags, loadJobFile, showWarnings } from "./job-file.js";
import { submissionOf, submitterTokens } from "./submitter.js";
import { followToEnd, requireAnEnd } from "./waiting.js";

export const command = clusterCommand({
  args: ["<path>"],
  details: `The path - is standard input. It follows the job's evaluation and then its deployment, with any
    rollback, and exits with 0 on success, 2 if something found no node or a dependency is missing or has failed, and 1 on any other failure.`,
  flags: {
    ...detachFlag,
    "check-index": whole(
      "Run it only if the job is still at the index that a plan showed. 0 means that it must be new.",
      undefined,
    ),
    "eval-priority": whole("The evaluation's priority, if not the job's.", undefined),
    "preserve-counts": toggle("Keep the counts that the job's groups have now."),
    "preserve-resources": toggle("Keep the resources that the job's tasks have now."),
    wait: toggle(
      "For a batch job: print its tasks' output until it ends, and exit with a failed task's code.",
    ),
    output: toggle("Print the job as JSON, and submit nothing."),
    ...jobFileFlags,
    ...verboseFlag,
    ...lacking("ui"),
  },
  async run(invocation) {
    const { terminal, flags } = invocation;
    const file = await loadJobFile(invocation);
    if (flags.output) {
      showWarnings(terminal, file.warnings, "");
      return terminal.printJson({ Job: spellOut(Job, file.job) });
    }

    const { warnings } = file.check();
    await file.checkTemplates();
    const job = complete(Job, file.job);
    if (flags.wait) requireAnEnd(job, flags);
    const drover = homeOf(invocation, file.job);
    const { EvalID, Warnings } = await drover.jobs.register({
      Job: { ...file.job, ...submitterTokens(invocation, file.job) },
      Submission: submissionOf(file),
      EnforceIndex: flags["check-index"] !== undefined,
      JobModifyIndex: flags["check-index"],
      EvalPriority: flags["eval-priority"],
      PreserveCounts: flags["preserve-counts"],
      PreserveResources: flags["preserve-resources"],
    });
    showWarnings(terminal, warnings, Warnings);
    if (flags.wait) return followToEnd({ drover, terminal }, job.ID, EvalID);
    if (EvalID && !flags.detach) return followRollout({ drover, terminal }, EvalID, flags);
    terminal.print(["Job registration successful", ...(EvalID ? [`Evaluation ID: ${EvalID}`] : [])]);
    const next = describeNextLaunch(job);
    if (next) terminal.print(`Approximate next launch time: ${next}`);
    return 0;
  },
});
