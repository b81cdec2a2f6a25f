import { defineCommand } from "../command-line/command.js";
import { choice, toggle } from "../command-line/flags.js";
import { writeNewFile } from "../command-line/new-file.js";

const EXAMPLES = {
  hcl: `# A client joins this pool with node_pool in its client block, and a job runs in it with node_pool in its own.
node_pool "example" {
  description = "Machines set aside for one kind of work"

  # Notes for people and tools. The scheduler does not read them.
  meta {
    owner = "platform"
  }
}
`,
  json: `{
  "Name": "example",
  "Description": "Machines set aside for one kind of work",
  "Meta": {
    "owner": "platform"
  }
}
`,
};

export const command = defineCommand({
  args: ["[path]"],
  details: "The path is pool.nomad.hcl or pool.nomad.json, unless one is given. No file is overwritten.",
  flags: { out: choice(["hcl", "json"], "The format. Default: hcl."), quiet: toggle("Print nothing.") },
  run({ terminal, flags: { out = "hcl", quiet }, args: [path = `pool.nomad.${out}`] }) {
    writeNewFile(path, EXAMPLES[out]);
    if (!quiet) terminal.print(`Example node pool specification written to ${path}`);
  },
});
