import type { Drover, Job } from "@drover/sdk";
import { clusterCommand, formatFlags } from "../cluster/cluster-command.js";
import { lacking, toggle, UsageError, whole } from "../command-line/flags.js";
import { chooseVersion } from "../versions/choose.js";
import { findJobKey, type JobKey } from "./listing.js";

export const command = clusterCommand({
  args: ["[job]"],
  details: "`job run` accepts what it prints. With -json and no ID, it lists every job.",
  flags: {
    version: whole("An earlier version of the job.", undefined),
    hcl: toggle("Print the file that was submitted."),
    ...formatFlags,
    json: toggle('Leave out the "Job" wrapper.'),
    ...lacking("with-vars"),
  },
  async run({ drover, terminal, flags, args: [prefix] }) {
    if (flags.hcl && flags.json) throw new UsageError("Give -hcl or -json, not both.");
    if (prefix === undefined) {
      if (!flags.json) throw new UsageError("This command needs a job's ID, or -json.");
      return terminal.printJson(await drover.jobs.list());
    }
    const key = await findJobKey(drover, prefix);
    const job = await readVersion(drover, key, flags.version);
    if (!flags.hcl) return terminal.printJson(flags.json ? job : { Job: job });
    const { Source } = await drover.jobs.submission({ ...key, version: job.Version });
    terminal.print(Source.trimEnd().split(/\r?\n/));
  },
});

async function readVersion(drover: Drover, key: JobKey, version: number | undefined): Promise<Job> {
  if (version === undefined) return drover.jobs.read(key);
  return chooseVersion(key, (await drover.jobs.versions(key)).Versions, version);
}
