import { chooseAllocation, choiceFlags, chooseTask } from "../allocations/choose.js";
import { clusterCommand, verboseFlag } from "../cluster/cluster-command.js";
import { text, UsageError } from "../command-line/flags.js";
import { attach, attachFlags } from "./attach.js";

export const command = clusterCommand({
  args: ["<allocation>", "<command>..."],
  details: "Flags come before the allocation. It exits with the command's code.",
  wrapsProgram: true,
  flags: {
    task: text("name", "The task, if there are several."),
    ...choiceFlags,
    ...attachFlags,
    ...verboseFlag,
  },
  async run({ drover, terminal, flags, args: [prefix = "", ...words] }) {
    const argv = words[0] === "--" ? words.slice(1) : words;
    if (!argv[0]) throw new UsageError("This command needs <command>.");
    if (argv[0].startsWith("-")) throw new UsageError(`Put ${argv[0]} before the allocation.`);
    const allocation = await chooseAllocation(drover, prefix, flags);
    const target = { id: allocation.ID, task: chooseTask(allocation, flags.task, flags), command: argv };
    return attach(terminal, flags, (input, options) =>
      drover.allocations.exec({ ...target, ...input }, options),
    );
  },
});
