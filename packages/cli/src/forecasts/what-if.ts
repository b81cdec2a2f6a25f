import type { forecastFromFile } from "@drover/agent";
import { mapValues } from "@drover/base";
import type { Forecast } from "@drover/sdk";
import { clusterCommand, formatFlags, verboseFlag } from "../cluster/cluster-command.js";
import { repeated, text, UsageError, type ValuesOf, whole } from "../command-line/flags.js";
import { homeOf, jobFileFlags, loadJobFile } from "../jobs/job-file.js";
import { withFile } from "../snapshots/snapshot-file.js";
import { describeForecast } from "./describe.js";

const WOULD_NOT_FIT = 2;
const { var: variable, "var-file": variableFile } = jobFileFlags;

export const command = clusterCommand({
  args: [],
  details: `It plays the changes out on a copy of the state, with the real scheduler, and changes nothing. Flags can be
    combined. It exits with 0 if everything would fit, 2 if anything would not, and 1 on failure.`,
  flags: {
    "lose-node": repeated("name", "Lose this node for good."),
    lose: text("filter", `Lose every node that matches, as in 'meta.rack == "r3"'.`),
    drain: repeated("name", "Drain this node."),
    "add-nodes": whole("Add so many nodes. It needs -like.", undefined),
    like: text("name", "The node that the new ones are copies of."),
    run: text("path", "Run this job file."),
    var: variable,
    "var-file": variableFile,
    each: text("property", "Lose the nodes with each value of a property, such as meta.rack, in turn."),
    snapshot: text("path", "Use this snapshot file in place of the live state. It needs no agent."),
    ...verboseFlag,
    ...formatFlags,
  },
  async run(invocation) {
    const { terminal, flags } = invocation;
    if (Boolean(flags["add-nodes"]) !== Boolean(flags.like))
      throw new UsageError("-add-nodes, of at least 1, and -like go together.");
    if (![flags["lose-node"][0], flags.lose, flags.drain[0], flags.like, flags.run, flags.each].some(Boolean))
      throw new UsageError("Give at least one of -lose-node, -lose, -drain, -add-nodes, -run and -each.");

    const file =
      flags.run &&
      (await loadJobFile({
        ...invocation,
        args: [flags.run],
        flags: { ...PLAIN_FILE, ...flags, json: false },
      }));
    if (file) file.check();
    const question = {
      LoseNodes: flags["lose-node"],
      Lose: flags.lose,
      DrainNodes: flags.drain,
      AddNodes: flags["add-nodes"],
      Like: flags.like,
      Each: flags.each,
      ...(file && { Job: file.job }),
    };
    const drover = file ? homeOf(invocation, file.job) : invocation.drover;
    const forecast: Forecast = flags.snapshot
      ? await fromSnapshot(flags.snapshot, { namespace: drover.namespace, ...question })
      : await drover.simulations.whatIf(question);
    if (flags.json) terminal.printJson(forecast);
    else terminal.print(describeForecast(forecast, flags));
    return forecast.Fits ? 0 : WOULD_NOT_FIT;
  },
});

const PLAIN_FILE = mapValues(jobFileFlags, ({ initial }) => initial) as ValuesOf<typeof jobFileFlags>;

const fromSnapshot: typeof forecastFromFile = async (path, question) => {
  const agent = await import("@drover/agent");
  return withFile("read", path, () => agent.forecastFromFile(path, question));
};
