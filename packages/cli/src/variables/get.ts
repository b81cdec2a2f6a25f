import { DroverError, lookUp, quote } from "@drover/base";
import { clusterCommand } from "../cluster/cluster-command.js";
import { unlessMissing } from "../cluster/missing.js";
import { choice, lacking, text } from "../command-line/flags.js";
import { describeVariable, FORMS } from "./describe.js";
import { templateFlag, templateOf } from "./template-flag.js";

export const command = clusterCommand({
  args: ["<path>"],
  flags: {
    item: text(
      "key",
      "Print only this item's value. Into a pipe or a file it goes as it is, with no newline added.",
    ),
    out: choice(
      [...FORMS, "go-template"],
      "How to print it. Default: table on a terminal, and otherwise json.",
    ),
    ...templateFlag,
    ...lacking("ui"),
  },
  async run({ args: [path = ""], flags, drover, terminal }) {
    const throughTemplate = await templateOf(flags, terminal);
    const variable = await unlessMissing(drover.variables.read({ path }));
    if (!variable) throw new DroverError("not-found", "Variable not found");
    const form = flags.out ?? (terminal.isScreen ? "table" : "json");
    if (flags.item === undefined)
      return form === "go-template"
        ? throughTemplate?.(variable)
        : terminal.print(describeVariable(variable, form));

    const value = lookUp(variable.Items, flags.item);
    if (value === undefined)
      throw new DroverError("not-found", `Variable does not contain ${quote(flags.item)} item`);
    if (terminal.isScreen) terminal.print(value.replace(/\n$/, "").split("\n"));
    else await terminal.copy([Buffer.from(value)]);
  },
});
