// Which allocation a command reads from: the one named, or any of a job's.
import { DroverError, quote } from "@drover/base";
import type { Allocation, Drover } from "@drover/sdk";
import { text, toggle, UsageError, type ValuesOf } from "../command-line/flags.js";
import { findJob, keyOf } from "../jobs/listing.js";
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
  if (!job) return findAllocation(drover, prefix);

  const key = keyOf(await findJob(drover, prefix));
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
