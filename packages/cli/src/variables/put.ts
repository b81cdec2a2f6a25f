import { quote } from "@drover/base";
import { clusterCommand } from "../cluster/cluster-command.js";
import { choice, lacking, toggle, UsageError, whole } from "../command-line/flags.js";
import { itemsFrom, requireOneStdin, takeSpec } from "./arguments.js";
import { explainConflict } from "./conflict.js";
import { describeVariable, FORMS } from "./describe.js";
import { templateFlag, templateOf } from "./template-flag.js";

export const command = clusterCommand({
  args: ["<path | @spec | ->", "[@spec | - | key=value]..."],
  details: `It replaces all the items. They come from a specification in JSON or HCL, then from key=value,
    key=@file and key=- (standard input). To replace a variable that exists takes -force or its index.`,
  flags: {
    "check-index": whole(
      "Write only if the variable is at this index. Default: the specification's, or 0.",
      undefined,
    ),
    force: toggle("Write whatever the variable's index is."),
    in: choice(["hcl", "json"], "The specification's format. Default: json if it starts with {."),
    out: choice(
      [...FORMS, "go-template"],
      "How to print the result. Default: none on a terminal, and otherwise json.",
    ),
    verbose: toggle("Say what was written, on standard error."),
    ...templateFlag,
    ...lacking("ui"),
  },
  async run(session) {
    const { args, flags, drover, terminal } = session;
    const throughTemplate = await templateOf(flags, terminal);
    requireOneStdin(args);
    const { spec, rest } = await takeSpec(args, flags, terminal);
    const Items = await itemsFrom(spec.Items, rest, terminal);
    if (Object.keys(Items).length === 0)
      throw new UsageError("Must supply data: a variable needs at least one item.");

    const cas = flags.force ? undefined : (flags["check-index"] ?? spec.ModifyIndex);
    const variable = await drover.variables
      .put({ namespace: spec.Namespace || undefined, path: spec.Path, cas, Items, Lock: spec.Lock })
      .catch(explainConflict(session, cas));
    const { Path, CreateIndex, ModifyIndex } = variable;
    const said = `${CreateIndex === ModifyIndex ? "Created" : "Updated"} variable ${quote(Path)} with modify index ${ModifyIndex}`;
    const form = flags.out ?? (terminal.isScreen ? "none" : "json");
    if (flags.verbose) terminal.complain(said, "yellow");
    if (form === "go-template") return throughTemplate?.(variable);
    terminal.print(form === "none" ? said : describeVariable(variable, form));
  },
});
