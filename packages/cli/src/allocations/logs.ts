import { DroverError, quote } from "@drover/base";
import { groupOf } from "@drover/model";
import type { Allocation } from "@drover/sdk";
import { clusterCommand, verboseFlag } from "../cluster/cluster-command.js";
import { text, toggle, UsageError } from "../command-line/flags.js";
import { type Detail, shortId } from "../terminal/format.js";
import { choiceFlags, chooseAllocation } from "./choose.js";
import { excerpt, excerptFlags } from "./excerpt.js";

export const command = clusterCommand({
  args: ["<allocation>", "[task]"],
  details: "It prints standard output, or with -f both streams, each to its own.",
  flags: {
    stdout: toggle("Print the task's standard output."),
    stderr: toggle("Print the task's standard error."),
    task: text("name", "The task, if there are several."),
    ...excerptFlags,
    ...choiceFlags,
    ...verboseFlag,
  },
  async run({ drover, terminal, flags, args: [prefix = "", named] }) {
    if (named && flags.task && named !== flags.task) throw new UsageError("Name the task once.");
    const allocation = await chooseAllocation(drover, prefix, flags);
    const task = chooseTask(allocation, flags.task ?? named, flags);
    const print = (type: "stdout" | "stderr", to = type): Promise<void> =>
      terminal.copy(
        excerpt((from) => drover.files.logs({ id: allocation.ID, task, type, ...from }), flags),
        to,
      );

    const both = flags.stdout === flags.stderr && (flags.stdout || flags.f);
    if (both) await Promise.all([print("stdout"), print("stderr")]);
    else await print(flags.stderr ? "stderr" : "stdout", "stdout");
  },
});

function chooseTask({ ID, Job, TaskGroup }: Allocation, wanted: string | undefined, detail: Detail): string {
  const names = groupOf(Job, TaskGroup)?.Tasks.map(({ Name }) => Name) ?? [];
  const chosen = wanted ?? (names.length === 1 ? names[0] : undefined);
  if (chosen !== undefined && names.includes(chosen)) return chosen;
  const problem = chosen === undefined ? "has several tasks" : `has no task ${quote(chosen)}`;
  throw new DroverError("invalid", `Allocation ${quote(shortId(ID, detail))} ${problem}.`, {
    hint: `Name one of: ${names.map(quote).join(", ")}`,
  });
}
