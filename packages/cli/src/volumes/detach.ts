import { hasCode, quote } from "@drover/base";
import { clusterCommand } from "../cluster/cluster-command.js";
import { chooseNode } from "../nodes/choose.js";
import { findVolume } from "./listing.js";

export const command = clusterCommand({
  args: ["<volume>", "<node>"],
  details:
    "Claims are released by themselves. This waits for that, and also detaches what no claim accounts for, as after a restore.",
  flags: {},
  async run({ drover, terminal, args: [typed = "", typedNode = ""] }) {
    const volume = await findVolume(drover, typed);
    const node = await chooseNode(drover, typedNode, { self: false }).catch(async (error: unknown) => {
      if (!hasCode(error, "not-found", "forbidden")) throw error;
      // A claim can outlast the record of its node.
      const { Claims } = await drover.volumes.read(volume);
      return Claims.find(({ NodeID }) => NodeID.startsWith(typedNode))?.NodeID ?? typedNode;
    });
    await drover.volumes.detach({ ...volume, node });
    terminal.print(`Volume ${quote(volume.id)} is detached from node ${node}`);
  },
});
