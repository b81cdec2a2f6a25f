import { DroverError, quote } from "@drover/base";
import type { Drover } from "@drover/sdk";
import { clusterCommand } from "../cluster/cluster-command.js";
import { UsageError, whole } from "../command-line/flags.js";
import { followFlags, THEN_FOLLOWS } from "../deployments/steering.js";
import { findJobKey, type JobKey } from "../jobs/listing.js";
import { followRollout } from "../scheduling/monitor.js";

export const command = clusterCommand({
  args: ["<job>", "[group]", "<count>"],
  details: `The group can be left out if there is only one. ${THEN_FOLLOWS}`,
  flags: {
    "check-index": whole("Scale it only if the job is still at this modify index.", undefined),
    ...followFlags,
  },
  async run(invocation) {
    const { drover, terminal, flags, args } = invocation;
    const [prefix = "", ...rest] = args;
    const count = rest.pop() ?? "";
    if (!/^\d{1,15}$/.test(count))
      throw new UsageError(`The count must be a whole number, 0 or more; got ${quote(count)}.`);
    const key = await findJobKey(drover, prefix);
    const { EvalID } = await drover.jobs.scale({
      ...key,
      Target: { Group: rest[0] ?? (await onlyGroup(drover, key)) },
      Count: Number(count),
      Message: "submitted using the drover CLI",
      JobModifyIndex: flags["check-index"],
    });
    if (EvalID && !flags.detach) return followRollout(invocation, EvalID, flags);
    terminal.print(["Job scale successful", ...(EvalID ? [`Evaluation ID: ${EvalID}`] : [])]);
    return 0;
  },
});

async function onlyGroup(drover: Drover, key: JobKey): Promise<string> {
  const names = Object.keys((await drover.jobs.scaleStatus(key)).TaskGroups);
  if (names[0] !== undefined && names.length === 1) return names[0];
  throw new DroverError("invalid", "Group name required", {
    hint: `Name one of: ${names.map(quote).join(", ")}`,
  });
}
