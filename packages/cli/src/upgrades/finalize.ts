import { clusterCommand } from "../cluster/cluster-command.js";

export const command = clusterCommand({
  args: [],
  details:
    "It is refused while any server is behind or unhealthy. Afterwards no server can go back to a version below the new level.",
  flags: {},
  async run({ drover, terminal }) {
    terminal.print(`The feature level is ${(await drover.upgrade.finalize()).Level}, and is no longer held.`);
  },
});
