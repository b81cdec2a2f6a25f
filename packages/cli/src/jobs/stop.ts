import { DroverError, quote } from "@drover/base";
import { clusterCommand, verboseFlag } from "../cluster/cluster-command.js";
import { lacking, toggle, whole } from "../command-line/flags.js";
import { detachFlag, followEvaluation } from "../scheduling/monitor.js";
import type { Terminal } from "../terminal/terminal.js";
import { findJob, keyOf } from "./listing.js";

export const command = clusterCommand({
  args: ["<job>..."],
  details: "It asks first if it was given only the start of a job's ID.",
  flags: {
    purge: toggle("Also forget the job and its history."),
    yes: toggle("Do not ask."),
    "eval-priority": whole("The evaluation's priority, if not the job's.", undefined),
    ...detachFlag,
    ...verboseFlag,
    ...lacking("global", "no-shutdown-delay"),
  },
  async run(invocation) {
    const { drover, terminal, flags, args } = invocation;
    // All are found before any is stopped, so that a slip in one name changes nothing.
    const found = await Promise.all(args.map((prefix) => findJob(drover, prefix).then(keyOf)));
    const jobs = [...new Map(found.map((key) => [`${key.namespace}/${key.id}`, key])).values()];
    const guessed = jobs.map(({ id }) => id).filter((id) => !args.includes(id));
    if (guessed.length > 0 && !flags.yes && !(await confirm(terminal, guessed)))
      return terminal.print("Cancelling job stop");

    for (const key of jobs) {
      const { EvalID } = await drover.jobs.stop({
        ...key,
        purge: flags.purge,
        eval_priority: flags["eval-priority"],
      });
      if (EvalID === "") continue;
      // Its deployment is not followed: being cancelled is what was asked for.
      if (flags.detach) terminal.print(EvalID);
      else await followEvaluation(invocation, EvalID, flags);
    }
  },
});

async function confirm(terminal: Terminal, ids: readonly string[]): Promise<boolean> {
  const answer = await terminal.ask(
    `Are you sure you want to stop job ${ids.map(quote).join(" and ")}? [y/N]`,
  );
  if (answer !== undefined) return /^y(es)?$/i.test(answer);
  terminal.print("");
  throw new DroverError("invalid", "No answer came, so nothing was stopped.", {
    hint: "Give the whole ID, or -yes.",
  });
}
