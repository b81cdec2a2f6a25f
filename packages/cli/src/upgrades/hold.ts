import { clusterCommand } from "../cluster/cluster-command.js";

export const command = clusterCommand({
  args: [],
  details:
    'Until "operator upgrade finalize", any server can go back to a version that supports the present level.',
  flags: {},
  async run({ drover, terminal }) {
    terminal.print(`The feature level is held at ${(await drover.upgrade.hold()).Level}.`);
  },
});
