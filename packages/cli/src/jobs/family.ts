// What is shown of a periodic or parameterized job, in place of allocations.
import { systemClock, unixNanos } from "@drover/base";
import { isParameterized, nextLaunch } from "@drover/model";
import type { Drover, Job, JobStub } from "@drover/sdk";
import { unlessForbidden } from "../cluster/missing.js";
import { relativeTime } from "../terminal/format.js";
import { properties, section, table, tableOf } from "../terminal/layout.js";
import type { Text } from "../terminal/text.js";
import { statusOf } from "./listing.js";

/** As in `2030-01-01T09:00:00+01:00 (3h5m from now)`, in the job's own time zone. */
export function describeLaunch(timestamp: string): string {
  return `${timestamp} (${relativeTime(unixNanos(Date.parse(timestamp) * 1e6))})`;
}

/** Undefined for a job that is not launched by the clock, even when it runs. */
export function describeNextLaunch(job: Job): string | undefined {
  if (!job.Periodic || isParameterized(job)) return undefined;
  const next = nextLaunch(job, systemClock.now());
  if (next) return describeLaunch(next);
  return `none (${job.Stop ? "job stopped" : job.Periodic.Enabled ? "no time to come matches" : "not enabled"})`;
}

export async function describeFamily(drover: Drover, stub: JobStub, job: Job): Promise<Text[]> {
  const namesakes = await unlessForbidden(
    drover.jobs.list({ namespace: job.Namespace, prefix: `${job.ID}/` }),
  );
  const children = namesakes?.filter(({ ParentID }) => ParentID === job.ID);
  const { Pending, Running, Dead } = stub.JobSummary.Children;
  const counts = table([
    ["Pending", "Running", "Dead"],
    [Pending, Running, Dead],
  ]);
  const list = (title: string, none: string): Text[] => {
    if (!children) return [];
    return children.length === 0
      ? ["", none]
      : section(
          title,
          tableOf(children, [
            ["ID", ({ ID }) => ID],
            ["Status", statusOf],
          ]),
        );
  };

  const rules = isParameterized(job) && job.ParameterizedJob;
  if (!rules)
    return [
      ...section("Children Job Summary", counts),
      ...list("Previously Launched Jobs", "No instances of periodic job found"),
    ];
  const inputs = properties([
    ["Payload", rules.Payload],
    ["Required Metadata", rules.MetaRequired.join(", ")],
    ["Optional Metadata", rules.MetaOptional.join(", ")],
  ]);
  return [
    ...section("Parameterized Job", inputs),
    ...section("Parameterized Job Summary", counts),
    ...list("Dispatched Jobs", "No dispatched instances of parameterized job found"),
  ];
}
