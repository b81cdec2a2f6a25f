import type { JobPlan } from "@drover/sdk";
import { clusterCommand } from "../cluster/cluster-command.js";
import { toggle } from "../command-line/flags.js";
import { shellWord } from "../command-line/shell-word.js";
import { placementFailures } from "../scheduling/placement-failures.js";
import { section } from "../terminal/layout.js";
import { bold, styled, type Text } from "../terminal/text.js";
import { preemptions } from "../scheduling/preemptions.js";
import { describeDiff } from "./diff.js";
import { describeLaunch } from "./family.js";
import { homeOf, jobFileFlags, loadJobFile, showWarnings } from "./job-file.js";

export const command = clusterCommand({
  args: ["<path>"],
  details: `The path - is standard input. It exits with 0 if no allocation would be created or destroyed, 1 if
    some would, and 255 on failure.`,
  flags: {
    diff: toggle("Show how the job differs from the running one. Default: true.", true),
    verbose: toggle("Show every field of what is added or removed."),
    ...jobFileFlags,
  },
  failureCode: 255,
  async run(invocation) {
    const { terminal, flags, args } = invocation;
    const file = await loadJobFile(invocation);
    const { warnings } = file.check();
    await file.checkTemplates();
    const { job } = file;
    const plan = await homeOf(invocation, job).jobs.plan({
      id: job.ID ?? "",
      Job: job,
      Diff: flags.diff,
    });

    const given = (flag: "var" | "var-file"): string[] => flags[flag].map((value) => `-${flag}=${value}`);
    const namespace = flags.namespace ? [`-namespace=${flags.namespace}`] : [];
    const words = [...namespace, ...given("var"), ...given("var-file"), ...args].map(shellWord);
    terminal.print([
      ...(plan.Diff ? describeDiff(plan.Diff, flags) : []),
      bold("Scheduler dry-run:"),
      ...dryRun(plan),
      ...(job.DependsOn?.length
        ? ["- Unless it has started already, that waits until its depends_on blocks hold."]
        : []),
      ...(plan.NextPeriodicLaunch
        ? [`- If submitted now, next periodic launch would be at ${describeLaunch(plan.NextPeriodicLaunch)}.`]
        : []),
      ...section("Preemptions:", preemptions(plan.Annotations.PreemptedAllocs ?? [])),
      "",
    ]);
    showWarnings(terminal, warnings, plan.Warnings);
    terminal.print([
      `Job Modify Index: ${plan.JobModifyIndex}`,
      "To run the job only if nobody has changed it since this plan:",
      "",
      `drover job run -check-index ${plan.JobModifyIndex} ${words.join(" ")}`,
    ]);
    return movesAllocations(plan) ? 1 : 0;
  },
});

function dryRun({ FailedTGAllocs }: JobPlan): Text[] {
  const failures = placementFailures(FailedTGAllocs).map((line) => `  ${line}`);
  if (failures.length === 0) return [styled("green", "- All tasks successfully allocated.")];
  return ["- WARNING: Failed to place all allocations.", ...failures].map((line) => styled("yellow", line));
}

function movesAllocations({ Annotations }: JobPlan): boolean {
  return Object.values(Annotations.DesiredTGUpdates).some(
    ({ Place, Stop, Migrate, Canary, DestructiveUpdate }) =>
      Place + Stop + Migrate + Canary + DestructiveUpdate > 0,
  );
}
