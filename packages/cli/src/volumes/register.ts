import { quote } from "@drover/base";
import { clusterCommand } from "../cluster/cluster-command.js";
import { FILE_DETAILS, readSpecification, specificationFlags } from "./specification.js";

export const command = clusterCommand({
  args: ["<path>"],
  details: FILE_DETAILS,
  flags: specificationFlags,
  async run({ drover, terminal, flags, args: [path = ""] }) {
    const { type, spec } = await readSpecification(path, flags.id, terminal);
    if (type === "csi") {
      await drover.volumes.register({ id: spec.ID, Volumes: [spec] });
      return terminal.print(`Volume ${quote(spec.ID)} registered`);
    }
    const { Volume } = await drover.hostVolumes.register({ Volume: spec });
    terminal.print(`Registered host volume ${Volume.Name} with ID ${Volume.ID}`);
  },
});
