import { clusterCommand, formatFlags } from "../cluster/cluster-command.js";
import { inOrder } from "../terminal/format.js";

export const command = clusterCommand({
  args: [],
  flags: formatFlags,
  async run({ drover, terminal, flags }) {
    const self = await drover.agent.self();
    if (flags.json) return terminal.printJson(self);
    for (const [part, figures] of inOrder(self.stats))
      terminal.print([part, ...inOrder(figures).map(([name, value]) => `  ${name} = ${value}`)]);
  },
});
