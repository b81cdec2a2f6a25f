import { clusterCommand, formatFlags, verboseFlag } from "../cluster/cluster-command.js";
import { choice, toggle } from "../command-line/flags.js";
import { section } from "../terminal/layout.js";
import { describePlugin } from "./describe-plugin.js";
import { findPlugin, pluginTable } from "./listing.js";

export const command = clusterCommand({
  args: ["[plugin]"],
  details: "With -verbose, it also shows what a plugin can do, and where each of its nodes is.",
  flags: {
    type: choice(["csi"], "The one type that there is."),
    short: toggle("Leave out the allocations."),
    ...verboseFlag,
    ...formatFlags,
  },
  async run({ drover, terminal, flags, args: [typed] }) {
    if (typed === undefined) {
      const plugins = await drover.plugins.list();
      if (flags.json) return terminal.printJson(plugins);
      return terminal.print(section("Container Storage Interface", pluginTable(plugins)).slice(1));
    }
    const plugin = await drover.plugins.read({ id: await findPlugin(drover, typed) });
    if (flags.json) terminal.printJson(plugin);
    else terminal.print(describePlugin(plugin, flags));
  },
});
