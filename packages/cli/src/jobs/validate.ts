import { DroverError, hasCode } from "@drover/base";
import { clusterCommand } from "../cluster/cluster-command.js";
import { styled } from "../terminal/text.js";
import { jobFileFlags, loadJobFile, showWarnings } from "./job-file.js";

export const command = clusterCommand({
  args: ["<path>"],
  details: "The path - is standard input. It needs no agent, but one that can be reached has the last word.",
  flags: jobFileFlags,
  async run(invocation) {
    const { drover, terminal } = invocation;
    const file = await loadJobFile(invocation);
    const { warnings } = file.check();
    await file.checkTemplates();
    const verdict = await drover.jobs.validate({ Job: file.job, stale: true }).catch((error: unknown) => {
      if (hasCode(error, "forbidden"))
        terminal.complain(
          "Only the file was checked: the agent's own check needs a token with read-job.",
          "yellow",
        );
      else if (!hasCode(error, "unavailable")) throw error;
    });
    if (verdict?.Error) throw new DroverError("invalid", verdict.Error);
    showWarnings(terminal, warnings, verdict?.Warnings ?? "");
    terminal.print(styled("green", "Job validation successful"));
  },
});
