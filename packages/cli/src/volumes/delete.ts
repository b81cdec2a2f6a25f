import { quote } from "@drover/base";
import { clusterCommand } from "../cluster/cluster-command.js";
import { choice, toggle, UsageError } from "../command-line/flags.js";
import { findHostVolume, findVolume, requireWhole } from "./listing.js";
import { pairsIn, secretFlag } from "./pairs.js";

export const command = clusterCommand({
  args: ["<volume>"],
  details: "A CSI volume needs its whole ID. A host volume that was registered keeps its files.",
  flags: {
    type: choice(["csi", "host"], "The volume's type. Default: csi."),
    force: toggle("Forget a host volume that its node cannot remove."),
    ...secretFlag,
  },
  async run({ drover, terminal, flags, args: [typed = ""] }) {
    const secrets = pairsIn("secret", flags.secret);
    if (flags.type === "host") {
      const volume = await findHostVolume(drover, typed);
      const { Name } = await drover.hostVolumes.read(volume);
      if (Name !== typed && !volume.id.startsWith(typed)) requireWhole(volume, typed);
      await drover.hostVolumes.delete({ ...volume, force: flags.force });
      return terminal.print(`Successfully deleted volume ${quote(volume.id)}!`);
    }
    if (flags.force)
      throw new UsageError("-force is for host volumes. `volume deregister -force` forgets a CSI volume.");
    const volume = await findVolume(drover, typed);
    requireWhole(volume, typed);
    await drover.volumes.delete({ ...volume, secrets });
    terminal.print(`Successfully deleted volume ${quote(volume.id)}!`);
  },
});
