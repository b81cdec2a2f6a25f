import { defineCommand } from "../command-line/command.js";
import { choice, toggle } from "../command-line/flags.js";
import { writeNewFile } from "../command-line/new-file.js";

const EXAMPLES = {
  hcl: `# Store it with "drover var put @FILE". The tasks of the job "example" can read this path.
path = "nomad/jobs/example"

items {
  user     = "app"
  password = "change me"
}
`,
  json: `${JSON.stringify({ Path: "nomad/jobs/example", Items: { user: "app", password: "change me" } }, null, 2)}\n`,
};

export const command = defineCommand({
  args: ["[path]"],
  details: "The path is spec.nv.hcl or spec.nv.json, unless one is given. No file is overwritten.",
  flags: { out: choice(["hcl", "json"], "The format. Default: hcl."), quiet: toggle("Print nothing.") },
  run({ terminal, flags: { out = "hcl", quiet }, args: [path = `spec.nv.${out}`] }) {
    writeNewFile(path, EXAMPLES[out]);
    if (!quiet) terminal.print(`Example variable specification written to ${path}`);
  },
});
