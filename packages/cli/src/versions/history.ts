import type { JobDiff } from "@drover/model";
import type { Job } from "@drover/sdk";
import { clusterCommand, formatFlags } from "../cluster/cluster-command.js";
import { text, toggle, UsageError, whole } from "../command-line/flags.js";
import { describeDiff } from "../jobs/diff.js";
import { findJobKey } from "../jobs/listing.js";
import { localTime } from "../terminal/format.js";
import { properties } from "../terminal/layout.js";
import type { Text } from "../terminal/text.js";
import { chooseVersion } from "./choose.js";

export const command = clusterCommand({
  args: ["<job>"],
  flags: {
    p: toggle("Show how each version differs from the one before."),
    "diff-tag": text("name", "With -p, compare each with the version that has this tag."),
    "diff-version": whole("With -p, compare each with this version.", undefined),
    full: toggle("Show each version whole."),
    version: whole("Show only this version.", undefined),
    ...formatFlags,
  },
  async run({ drover, terminal, flags, args: [prefix = ""] }) {
    const { p: diffs, "diff-tag": diff_tag, "diff-version": diff_version } = flags;
    const baselines = [diff_tag, diff_version].filter((one) => one !== undefined).length;
    if (baselines > 0 && !diffs)
      throw new UsageError("-diff-tag and -diff-version can only be used with -p.");
    if (baselines > 1) throw new UsageError("Give -diff-tag or -diff-version, not both.");
    if (flags.json && (diffs || flags.full)) throw new UsageError("-json cannot be used with -p or -full.");

    const key = await findJobKey(drover, prefix);
    const { Versions, Diffs } = await drover.jobs.versions({ ...key, diffs, diff_tag, diff_version });
    const chosen = flags.version === undefined ? undefined : chooseVersion(key, Versions, flags.version);
    if (flags.json) return terminal.printJson(chosen ?? Versions);
    const entries = (chosen ? [chosen] : Versions).map((job) =>
      describeVersion(job, Diffs?.[Versions.indexOf(job)], flags.full),
    );
    terminal.print(entries.flatMap((lines) => ["", ...lines]).slice(1));
  },
});

function describeVersion(job: Job, diff: JobDiff | undefined, full: boolean): Text[] {
  const { VersionTag: tag } = job;
  const facts = properties([
    ["Version", job.Version],
    ["Stable", job.Stable],
    ["Submit Date", localTime(job.SubmitTime)],
    tag !== null && ["Tag Name", tag.Name],
    !!tag?.Description && ["Tag Description", tag.Description],
  ]);
  const label = (name: string): string => `${name.padEnd(facts[0]?.indexOf(" = ") ?? 0)} =`;
  const changes = diff && diff.Type !== "None" ? describeDiff(diff, { verbose: false }) : [];
  return [
    ...facts,
    ...(changes.length > 0 ? [label("Diff"), ...changes.slice(0, -1)] : []),
    ...(full ? [`${label("Full")} JSON Job:`, ...JSON.stringify(job, null, 4).split("\n")] : []),
  ];
}
