import { counted } from "@drover/base";
import { clusterCommand } from "../cluster/cluster-command.js";
import { text, toggle, UsageError } from "../command-line/flags.js";
import { evaluationTable } from "../scheduling/evaluations.js";
import { confirm } from "../terminal/confirm.js";

export const command = clusterCommand({
  args: ["[evaluation]"],
  details: `It is for a backlog that the scheduler cannot work off. Give one whole ID, or a filter. First run
    \`operator scheduler set-config -pause-eval-broker=true\`.`,
  flags: {
    filter: text("expression", "Delete all that match, in every namespace. Try it with `eval list` first."),
    yes: toggle("Do not ask before deleting by filter."),
  },
  async run({ drover, terminal, flags, args: [id] }) {
    const { filter: Filter } = flags;
    if (!id === !Filter) throw new UsageError("Give either an evaluation's ID or -filter.");
    if (id) {
      const evaluation = await drover.evaluations.read({ id });
      await drover.evaluations.delete({ EvalIDs: [id] });
      return terminal.print([
        "Successfully deleted 1 evaluation:",
        ...evaluationTable([evaluation], { verbose: true }),
      ]);
    }
    const question = "Are you sure you want to delete every evaluation that matches?";
    if (!flags.yes && !(await confirm(terminal, question, "deleted")))
      return terminal.print("Cancelling eval delete");
    const { Count } = await drover.evaluations.delete({ Filter });
    terminal.print(`Successfully deleted ${counted(Count, "evaluation")}`);
  },
});
