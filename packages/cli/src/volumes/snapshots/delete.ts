import { quote } from "@drover/base";
import { clusterCommand } from "../../cluster/cluster-command.js";
import { pairsIn, secretFlag } from "../pairs.js";

export const command = clusterCommand({
  args: ["<plugin>", "<snapshot>"],
  details: "Both need their whole IDs. That a snapshot is gone already is no error.",
  flags: secretFlag,
  async run({ drover, terminal, flags, args: [plugin_id = "", snapshot_id = ""] }) {
    await drover.volumeSnapshots.delete({ plugin_id, snapshot_id, secrets: pairsIn("secret", flags.secret) });
    terminal.print(`Snapshot ${quote(snapshot_id)} is deleted`);
  },
});
