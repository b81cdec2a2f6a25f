import { clusterCommand, templateFlag } from "../cluster/cluster-command.js";
import { findNamed } from "../cluster/named.js";

export const command = clusterCommand({
  args: ["<namespace>"],
  flags: templateFlag,
  async run({ drover, terminal, args: [typed = ""] }) {
    terminal.printJson(await findNamed("namespace", typed, drover.namespaces.list));
  },
});
