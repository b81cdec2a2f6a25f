import { clusterCommand, formatFlags, verboseFlag } from "../../cluster/cluster-command.js";
import { repeated } from "../../command-line/flags.js";
import { findVolume } from "../listing.js";
import { pairsIn, secretFlag } from "../pairs.js";
import { snapshotTable } from "./listing.js";

export const command = clusterCommand({
  args: ["<volume>", "[name]"],
  details: "The same name again gives the same snapshot. With none, one is made up.",
  flags: {
    parameter: repeated("key=value", "A setting for the plugin."),
    ...secretFlag,
    ...verboseFlag,
    ...formatFlags,
  },
  async run({ drover, terminal, flags, args: [typed = "", Name] }) {
    const [Secrets, Parameters] = [pairsIn("secret", flags.secret), pairsIn("parameter", flags.parameter)];
    const { id: SourceVolumeID, namespace } = await findVolume(drover, typed);
    const { Snapshots } = await drover.volumeSnapshots.create({
      namespace,
      Snapshots: [{ SourceVolumeID, Name, Secrets, Parameters }],
    });
    if (flags.json) terminal.printJson(Snapshots[0]);
    else terminal.print(snapshotTable(Snapshots));
  },
});
