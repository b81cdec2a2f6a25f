import { DroverError, quote } from "@drover/base";
import type { JobAction } from "@drover/sdk";
import { anyAllocationOf } from "../allocations/choose.js";
import { findAllocation } from "../allocations/listing.js";
import { clusterCommand } from "../cluster/cluster-command.js";
import { text, UsageError } from "../command-line/flags.js";
import { findJobKey } from "../jobs/listing.js";
import { attach, attachFlags } from "./attach.js";

export const command = clusterCommand({
  args: ["<action>"],
  details: "It needs -job or -alloc, and exits with the action's code.",
  flags: {
    job: text("id", "The job."),
    alloc: text("id", "The allocation. Default: the group's newest that runs."),
    group: text("name", "The group, if several have the action."),
    task: text("name", "The task, if several have the action."),
    ...attachFlags,
  },
  async run({ drover, terminal, flags, args: [action = ""] }) {
    const named = flags.alloc ? await findAllocation(drover, flags.alloc) : undefined;
    const key = flags.job
      ? await findJobKey(drover, flags.job)
      : named && { id: named.JobID, namespace: named.Namespace };
    if (!key) throw new UsageError("This command needs -job or -alloc.");
    const wanted = { action, group: flags.group || named?.TaskGroup, task: flags.task };
    const { TaskGroupName: group, TaskName: task } = chooseAction(await drover.jobs.actions(key), wanted);
    const { ID: allocID } = named ?? (await anyAllocationOf(drover, key, group));
    const target = { id: key.id, allocID, group, task, action };
    return attach(terminal, flags, (input, options) =>
      drover.jobs.runAction({ ...target, ...input }, options),
    );
  },
});

function chooseAction(
  all: readonly JobAction[],
  { action, group, task }: { action: string; group: string | undefined; task: string | undefined },
): JobAction {
  const matches = all.filter(
    ({ Name, TaskGroupName, TaskName }) =>
      Name === action && (!group || TaskGroupName === group) && (!task || TaskName === task),
  );
  if (matches.length > 1)
    throw new DroverError("invalid", `Several tasks have the action ${quote(action)}.`, {
      hint: choices(matches),
    });
  if (matches[0]) return matches[0];
  throw new DroverError("not-found", `There is no action ${quote(action)}${group || task ? " there" : ""}.`, {
    hint: all.length > 0 ? choices(all) : "The job has no action blocks.",
  });
}

function choices(actions: readonly JobAction[]): string {
  const lines = actions.map(
    ({ Name, TaskGroupName, TaskName }) =>
      `  -group ${quote(TaskGroupName)} -task ${quote(TaskName)} ${Name}`,
  );
  return ["Choose one of:", ...lines].join("\n");
}
