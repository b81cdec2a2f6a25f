import { counted, DroverError, quote } from "@drover/base";
import type { Rebalance, RebalanceOutcome } from "@drover/sdk";
import { clusterCommand, formatFlags, type Session } from "../cluster/cluster-command.js";
import { toggle, UsageError } from "../command-line/flags.js";
import { stamped } from "../nodes/drain-monitor.js";
import { first } from "../scheduling/monitor.js";
import { section, tableOf } from "../terminal/layout.js";
import type { Text } from "../terminal/text.js";

export const command = clusterCommand({
  args: [],
  details: `It goes at the pace of each group's migrate block,
    and leaves alone those with local state. The leader does the work, so it goes on if this is interrupted.`,
  flags: {
    "dry-run": toggle("Print what would move, and move nothing."),
    detach: toggle("Start it, and return at once."),
    cancel: toggle("End the one that is under way. What has begun to move still does."),
    ...formatFlags,
  },
  async run(invocation) {
    const { drover, terminal, flags } = invocation;
    if ([flags["dry-run"], flags.detach, flags.cancel].filter(Boolean).length > 1)
      throw new UsageError("Give at most one of -dry-run, -detach and -cancel.");
    const tell = (result: unknown, lines: Text | Text[]): void =>
      flags.json ? terminal.printJson(result) : terminal.print(lines);
    if (flags.cancel) {
      const receipt = await drover.rebalance.cancel();
      return tell(receipt, receipt.Canceled ? "The rebalance is canceled." : "No rebalance is under way.");
    }
    if (flags["dry-run"]) {
      const plan = await drover.rebalance.plan();
      return tell(plan, [...moveTable(plan), ...conclusion(plan, "would move")]);
    }
    const receipt = await drover.rebalance.start();
    if (flags.detach) return tell(receipt, "The rebalance has started.");
    const run = await follow(invocation, receipt.CreateIndex, flags.json);
    tell(run, conclusion(run, "moved"));
    if (run.Status === "canceled") throw new DroverError("conflict", "The rebalance was canceled.");
  },
});

async function follow(
  { drover, terminal }: Session,
  createIndex: number,
  isQuiet: boolean,
): Promise<Rebalance> {
  let told = new Set<string>();
  const run = await first(drover.rebalance.read.watch(), (latest) => {
    if (latest?.CreateIndex !== createIndex) return true;
    const news = isQuiet ? [] : latest.Moves.filter(({ AllocID }) => !told.has(AllocID));
    terminal.print(news.map(({ Name, From, To }) => stamped(`Moving ${quote(Name)} from ${From} to ${To}`)));
    told = new Set(latest.Moves.map(({ AllocID }) => AllocID));
    return latest.Status !== "running";
  });
  if (run?.CreateIndex === createIndex) return run;
  throw new DroverError("conflict", "The rebalance has ended, and another has been started.");
}

function moveTable({ Moves }: RebalanceOutcome): Text[] {
  if (Moves.length === 0) return [];
  return [
    ...tableOf(Moves, [
      ["Allocation", ({ Name }) => Name],
      Moves.some(({ Namespace }) => Namespace !== "default") && ["Namespace", ({ Namespace }) => Namespace],
      ["From", ({ From }) => From],
      ["To", ({ To }) => To],
    ]),
    "",
  ];
}

function conclusion({ Moved, Spared }: RebalanceOutcome, verb: string): Text[] {
  const spared = Spared.map(
    ({ JobID, TaskGroup, Reason }) => `  * Group ${quote(TaskGroup)} of job ${quote(JobID)}: ${Reason}`,
  );
  return [
    Moved === 0 ? "Nothing to move." : `${counted(Moved, "allocation")} ${verb}.`,
    ...section("Left alone:", spared),
  ];
}
