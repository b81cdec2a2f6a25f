import { DroverError, quote } from "@drover/base";
import { clusterCommand, verboseFlag } from "../cluster/cluster-command.js";
import { toggle } from "../command-line/flags.js";
import { FILE_DETAILS, readSpecification, specificationFlags } from "./specification.js";

export const command = clusterCommand({
  args: ["<path>"],
  details: `${FILE_DETAILS} A volume that exists is updated.`,
  flags: {
    detach: toggle("Do not wait for a host volume to be ready."),
    ...specificationFlags,
    ...verboseFlag,
  },
  async run({ drover, terminal, flags, args: [path = ""] }) {
    const { type, spec } = await readSpecification(path, flags.id, terminal);
    if (type === "csi") {
      const { Volumes } = await drover.volumes.create({ id: spec.ID, Volumes: [spec] });
      return terminal.print(
        Volumes.map(({ ID, ExternalID }) => `Created external volume ${ExternalID} with ID ${ID}`),
      );
    }
    const { ID: id, Name, Namespace: namespace } = (await drover.hostVolumes.create({ Volume: spec })).Volume;
    terminal.print(`==> Created host volume ${Name} with ID ${id}`);
    if (flags.detach) return;
    for await (const { State, Problem } of drover.hostVolumes.read.watch({ id, namespace })) {
      if (State === "ready") return terminal.print(`==> Volume ${quote(Name)} ready`);
      if (State !== "pending" || Problem)
        throw new DroverError("conflict", `The volume is ${State}. ${Problem}`.trimEnd());
    }
  },
});
