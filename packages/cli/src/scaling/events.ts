import { newestFirst } from "../allocations/listing.js";
import { clusterCommand, verboseFlag } from "../cluster/cluster-command.js";
import { findJobKey } from "../jobs/listing.js";
import { inOrder, localTime } from "../terminal/format.js";
import { tableOf } from "../terminal/layout.js";

export const command = clusterCommand({
  args: ["<job>"],
  flags: verboseFlag,
  async run({ drover, terminal, flags: { verbose }, args: [prefix = ""] }) {
    const { TaskGroups } = await drover.jobs.scaleStatus(await findJobKey(drover, prefix));
    const events = inOrder(TaskGroups).flatMap(([group, { Events }]) =>
      (Events ?? []).map((event) => ({ group, ...event })),
    );
    if (events.length === 0) return terminal.print("No events found");
    terminal.print(
      tableOf(newestFirst(events), [
        ["Task Group", ({ group }) => group],
        ["Count", ({ Count }) => Count ?? ""],
        ["PrevCount", ({ PreviousCount }) => PreviousCount],
        verbose && ["Error", (event) => event.Error],
        verbose && ["Message", ({ Message }) => Message],
        verbose && ["Eval ID", ({ EvalID }) => EvalID ?? ""],
        ["Date", ({ Time }) => localTime(Time)],
      ]),
    );
  },
});
