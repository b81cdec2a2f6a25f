import type { Drover } from "@drover/sdk";
import { describeAllocation } from "./allocations/describe.js";
import { clusterCommand, verboseFlag } from "./cluster/cluster-command.js";
import { findOne } from "./cluster/prefixes.js";
import { lacking } from "./command-line/flags.js";
import { describeEvaluation } from "./evaluations/describe.js";
import { describeJob } from "./jobs/describe.js";
import { findJob, jobTable } from "./jobs/listing.js";
import { describeNode } from "./nodes/describe.js";
import { describeDeployment } from "./scheduling/deployments.js";
import type { Detail } from "./terminal/format.js";
import { tableOf } from "./terminal/layout.js";
import type { Text } from "./terminal/text.js";
import { describePlugin } from "./volumes/describe-plugin.js";
import { describeHostVolume, describeVolume } from "./volumes/describe.js";
import { findHostVolume, findVolume } from "./volumes/listing.js";

type Describe = (drover: Drover, id: string, detail: Detail) => Promise<Text[]>;

/** By the names that a search gives to its kinds of match. */
const kinds = {
  async jobs(drover, id, detail) {
    return describeJob(drover, await findJob(drover, id), detail);
  },
  allocs: async (drover, id, detail) =>
    describeAllocation(drover, await drover.allocations.read({ id }), detail),
  nodes: describeNode,
  evals: describeEvaluation,
  deployment: async (drover, id, detail) => describeDeployment(await drover.deployments.read({ id }), detail),
  volumes: async (drover, id, detail) =>
    describeVolume(await drover.volumes.read(await findVolume(drover, id)), detail),
  host_volumes: async (drover, id, detail) =>
    describeHostVolume(await drover.hostVolumes.read(await findHostVolume(drover, id)), detail),
  plugins: async (drover, id, detail) => describePlugin(await drover.plugins.read({ id }), detail),
} satisfies Record<string, Describe>;

type Kind = keyof typeof kinds;

export const command = clusterCommand({
  args: ["[id]"],
  details:
    "That is a job, an allocation, a node, an evaluation, a deployment, a volume or a CSI plugin. With no ID, it lists the jobs.",
  flags: { ...verboseFlag, ...lacking("ui") },
  async run({ drover, terminal, flags, args: [prefix] }) {
    if (prefix === undefined) return terminal.print(jobTable(drover, await drover.jobs.list()));
    const { kind, ID } = await findOne(prefix, {
      noun: "object",
      async search(Prefix) {
        const { Matches } = await drover.search.prefix({ Prefix });
        const found = (Object.keys(kinds) as Kind[]).flatMap((of) =>
          (Matches[of] ?? []).map((id) => ({ kind: of, ID: id })),
        );
        // A job's volume or plugin often has its name.
        const job = found.find((match) => match.kind === "jobs" && match.ID === Prefix);
        return job ? [job] : found;
      },
      list: (matches) =>
        tableOf(matches, [
          ["Kind", (match) => match.kind],
          ["ID", (match) => match.ID],
        ]),
    });
    terminal.print(await kinds[kind](drover, ID, flags));
  },
});
