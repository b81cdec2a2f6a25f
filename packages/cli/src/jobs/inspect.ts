import type { Drover, Job } from "@drover/sdk";
import { clusterCommand, formatFlags } from "../cluster/cluster-command.js";
import { toggle, UsageError, whole } from "../command-line/flags.js";
import { shellWord } from "../command-line/shell-word.js";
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
    "with-vars": toggle("With -hcl, also print the variables that it was given, to standard error."),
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
    const { Source, VariableFlags, Variables } = await drover.jobs.submission({
      ...key,
      version: job.Version,
    });
    const given = [
      ...Object.entries(VariableFlags).map((pair) => `-var ${shellWord(pair.join("="))}`),
      Variables.trimEnd(),
    ];
    if (flags["with-vars"] && given.some(Boolean))
      terminal.complain(given.filter(Boolean).join("\n"), "yellow");
    terminal.print(Source.trimEnd().split(/\r?\n/));
  },
});

async function readVersion(drover: Drover, key: JobKey, version: number | undefined): Promise<Job> {
  if (version === undefined) return drover.jobs.read(key);
  return chooseVersion(key, (await drover.jobs.versions(key)).Versions, version);
}
