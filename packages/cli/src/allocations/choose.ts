// Which allocation and task a command is about: the one named, or any of a job's.
import { DroverError, quote } from "@drover/base";
import { groupOf } from "@drover/model";
import type { Allocation, Drover } from "@drover/sdk";
import { text, toggle, UsageError, type ValuesOf } from "../command-line/flags.js";
import { findJobKey, type JobKey } from "../jobs/listing.js";
import { type Detail, shortId } from "../terminal/format.js";
import { findAllocation, newestFirst } from "./listing.js";

export const choiceFlags = {
  job: toggle("Take the ID as a job's, and use its newest allocation, a running one if possible."),
  group: text("name", "With -job, choose among this group's allocations."),
};

export async function chooseAllocation(
  drover: Drover,
  prefix: string,
  { job, group }: ValuesOf<typeof choiceFlags>,
): Promise<Allocation> {
  if (!job && group !== undefined) throw new UsageError("-group needs -job.");
  return job
    ? anyAllocationOf(drover, await findJobKey(drover, prefix), group)
    : findAllocation(drover, prefix);
}

/** The newest, and one that runs if possible. */
export async function anyAllocationOf(
  drover: Drover,
  key: JobKey,
  group: string | undefined,
): Promise<Allocation> {
  const candidates = newestFirst(await drover.jobs.allocations(key)).filter(
    ({ TaskGroup }) => !group || TaskGroup === group,
  );
  const chosen = candidates.find(({ ClientStatus }) => ClientStatus === "running") ?? candidates[0];
  if (chosen) return drover.allocations.read({ id: chosen.ID });
  throw new DroverError(
    "not-found",
    `Job ${quote(key.id)} has no allocations${group ? ` in group ${quote(group)}` : ""}.`,
  );
}

/** A task is named by an argument or by -task. */
export function taskGiven(
  named: string | undefined,
  { task }: { readonly task: string | undefined },
): string | undefined {
  if (named && task && named !== task) throw new UsageError("Name the task once.");
  return task ?? named;
}

export function chooseTask(
  { ID, Job, TaskGroup }: Allocation,
  wanted: string | undefined,
  detail: Detail,
): string {
  const names = groupOf(Job, TaskGroup)?.Tasks.map(({ Name }) => Name) ?? [];
  const chosen = wanted ?? (names.length === 1 ? names[0] : undefined);
  if (chosen !== undefined && names.includes(chosen)) return chosen;
  const problem = chosen === undefined ? "has several tasks" : `has no task ${quote(chosen)}`;
  throw new DroverError("invalid", `Allocation ${quote(shortId(ID, detail))} ${problem}.`, {
    hint: `Name one of: ${names.map(quote).join(", ")}`,
  });
}
