import { after, systemClock } from "@drover/base";
import { clusterCommand, verboseFlag } from "../../cluster/cluster-command.js";
import { period, toggle, UsageError } from "../../command-line/flags.js";
import { keyTable } from "./listing.js";

export const command = clusterCommand({
  args: [],
  flags: {
    full: toggle("Also have the leader encrypt every variable again, in the background."),
    now: toggle("Use the new key at once, as is done without -prepublish."),
    prepublish: period("Publish the new key for this long before it is used, for those who cache the keys."),
    ...verboseFlag,
  },
  async run({ flags, drover, terminal }) {
    const { full, now, prepublish } = flags;
    if (now && prepublish) throw new UsageError("Use either -now or -prepublish.");
    const publishTime = prepublish ? after(systemClock.now(), prepublish) : 0;
    const { Key } = await drover.keyring.rotate({ full, publish_time: publishTime });
    terminal.print(keyTable([Key], flags));
  },
});
