import { text, toggle, UsageError } from "../command-line/flags.js";
import { writeNewFile } from "../command-line/new-file.js";
import { clusterCommand } from "../cluster/cluster-command.js";
import { CONNECTED_EXAMPLE, EXAMPLE } from "./example-files.js";

const TEMPLATES = "nomad/job-templates/";

export const command = clusterCommand({
  args: ["[path]"],
  details:
    "The path is example.nomad.hcl, unless one is given. No file is overwritten. Only templates need an agent.",
  flags: {
    short: toggle("Leave out the comments."),
    connect: toggle("Write a job of two services that meet through Consul Connect."),
    template: text("name", `Write the item "template" of the variable ${TEMPLATES}NAME.`),
    "list-templates": toggle("List those names."),
  },
  async run({ drover, terminal, flags, args: [path = "example.nomad.hcl"] }) {
    if (flags["list-templates"]) {
      const names = (await drover.variables.list({ prefix: TEMPLATES })).map(({ Path }) =>
        Path.slice(TEMPLATES.length),
      );
      return terminal.print(names.length > 0 ? names : `No variables in ${TEMPLATES}`);
    }
    const example = flags.connect ? CONNECTED_EXAMPLE : EXAMPLE;
    const job = flags.template
      ? (await drover.variables.read({ path: TEMPLATES + flags.template })).Items["template"]
      : flags.short
        ? example.replace(/^ *#.*\n/gm, "")
        : example;
    if (job === undefined) throw new UsageError(`That variable has no item "template".`);
    writeNewFile(path, job);
    terminal.print(`Example job file written to ${path}`);
  },
});
