import { clusterCommand, formatFlags, verboseFlag } from "../../cluster/cluster-command.js";
import { mentionNextPage, pagingFlags } from "../../cluster/paging.js";
import { text, UsageError, whole } from "../../command-line/flags.js";
import { findPlugin } from "../listing.js";
import { pairsIn, secretFlag } from "../pairs.js";
import { snapshotTable } from "./listing.js";

export const command = clusterCommand({
  args: [],
  flags: {
    plugin: text("id", "The plugin to ask. Required."),
    "per-page": whole("List at most this many.", 30),
    "page-token": pagingFlags["page-token"],
    ...secretFlag,
    ...verboseFlag,
    ...formatFlags,
  },
  async run({ drover, terminal, flags }) {
    if (!flags.plugin) throw new UsageError("-plugin is required.");
    const { Snapshots, NextToken } = await drover.volumeSnapshots.list({
      secrets: pairsIn("secret", flags.secret),
      plugin_id: await findPlugin(drover, flags.plugin),
      per_page: flags["per-page"],
      next_token: flags["page-token"],
    });
    if (flags.json) terminal.printJson(Snapshots);
    else terminal.print(snapshotTable(Snapshots));
    mentionNextPage(terminal, NextToken || undefined, flags.json);
  },
});
