import { clusterCommand } from "../cluster/cluster-command.js";

export const command = clusterCommand({
  args: ["<service name>", "<service id>"],
  details:
    "If its allocation still runs, it returns when that allocation's services or their health next change.",
  flags: {},
  async run({ drover, terminal, args: [name = "", id = ""] }) {
    await drover.services.delete({ name, id });
    terminal.print("Successfully deleted service registration");
  },
});
