import { quote } from "@drover/base";
import { clusterCommand } from "../cluster/cluster-command.js";
import { toggle } from "../command-line/flags.js";
import { findVolume } from "./listing.js";

export const command = clusterCommand({
  args: ["<volume>"],
  flags: { force: toggle("Give up on claims that are being released. The volume may stay attached.") },
  async run({ drover, terminal, flags, args: [typed = ""] }) {
    const volume = await findVolume(drover, typed);
    await drover.volumes.deregister({ ...volume, force: flags.force });
    terminal.print(`Successfully deregistered volume ${quote(volume.id)}!`);
  },
});
