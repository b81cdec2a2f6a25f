import { fromTimestamp } from "@drover/base";
import type { GroupSummary, JobSummary } from "@drover/model";
import type { AllocationStub, Deployment, Drover, Evaluation, Job, JobStub } from "@drover/sdk";
import { allocationTable, newestFirst } from "../allocations/listing.js";
import { describeDeployment } from "../scheduling/deployments.js";
import { evaluationTable, failedToPlace } from "../scheduling/evaluations.js";
import { placementFailures } from "../scheduling/placement-failures.js";
import { type Detail, inOrder, localTime, relativeTime, shortId } from "../terminal/format.js";
import { properties, section, table } from "../terminal/layout.js";
import type { Text } from "../terminal/text.js";
import { describeFamily, describeNextLaunch } from "./family.js";
import { keyOf, statusOf } from "./listing.js";

const COUNTS: (keyof GroupSummary)[] = [
  "Queued",
  "Starting",
  "Running",
  "Failed",
  "Complete",
  "Lost",
  "Unknown",
];

/** What has become of a job. This is also the shape that `-json` prints. */
export interface JobActivity {
  readonly Summary: JobSummary;
  readonly Allocations: readonly AllocationStub[];
  readonly LatestDeployment: Deployment | null;
  readonly Evaluations: readonly Evaluation[];
}

export async function activityOf(drover: Drover, job: JobStub, all = false): Promise<JobActivity> {
  const key = keyOf(job);
  const [Summary, Allocations, LatestDeployment, Evaluations] = await Promise.all([
    drover.jobs.summary(key),
    drover.jobs.allocations({ ...key, all }),
    drover.jobs.latestDeployment(key),
    drover.jobs.evaluations(key),
  ]);
  return {
    Summary,
    Allocations: newestFirst(Allocations),
    LatestDeployment,
    Evaluations: newestFirst(Evaluations),
  };
}

/** `spec` is needed only for a parent or a child. */
function outlineJob(job: JobStub, spec?: Job): string[] {
  const next = spec && describeNextLaunch(spec);
  return properties([
    ["ID", job.ID],
    ["Name", job.Name],
    ["Submit Date", localTime(job.SubmitTime)],
    ["Type", job.Type],
    ["Priority", job.Priority],
    ["Datacenters", job.Datacenters.join(",")],
    ["Namespace", job.Namespace],
    ["Node Pool", job.NodePool],
    ["Status", statusOf(job)],
    job.StatusDescription !== "" && ["Description", job.StatusDescription],
    ["Periodic", job.Periodic],
    ["Parameterized", job.ParameterizedJob],
    !!spec?.DispatchIdempotencyToken && ["Idempotency Token", spec.DispatchIdempotencyToken],
    next !== undefined && ["Next Periodic Launch", next],
  ]);
}

export async function describeJob(
  drover: Drover,
  job: JobStub,
  detail: Detail & { evals?: boolean; short?: boolean; "all-allocs"?: boolean },
): Promise<Text[]> {
  const isParent = job.Periodic || job.ParameterizedJob;
  const spec = isParent || job.ParentID ? await drover.jobs.read(keyOf(job)) : undefined;
  const outline = outlineJob(job, spec);
  if (detail.short) return outline;
  if (spec && isParent) return [...outline, ...(await describeFamily(drover, job, spec))];
  return [...outline, ...describeActivity(await activityOf(drover, job, detail["all-allocs"]), detail)];
}

function describeActivity(activity: JobActivity, detail: Detail & { evals?: boolean }): Text[] {
  const { Summary, Allocations, LatestDeployment, Evaluations } = activity;
  const counts = inOrder(Summary.Summary).map(([name, group]) => [
    name,
    ...COUNTS.map((count) => group[count]),
  ]);
  // An old failure is of no interest once nothing waits for room.
  const failed = Evaluations.some(({ Status }) => Status === "blocked")
    ? Evaluations.find(failedToPlace)
    : undefined;
  return [
    ...section("Summary", table([["Task Group", ...COUNTS], ...counts])),
    ...section(
      "Evaluations",
      detail.verbose || detail.evals ? evaluationTable(Evaluations, detail, { withJob: false }) : [],
    ),
    ...section("Placement Failure", failed ? placementFailures(failed.FailedTGAllocs) : []),
    ...section("Future Rescheduling Attempts", reschedulings(activity, detail)),
    ...section(
      "Latest Deployment",
      LatestDeployment ? describeDeployment(LatestDeployment, detail, { withJob: false }) : [],
    ),
    ...section("Allocations", allocationTable(Allocations, detail)),
  ];
}

function reschedulings({ Allocations, Evaluations }: JobActivity, detail: Detail): string[] {
  const groups = new Map(Allocations.map(({ FollowupEvalID, TaskGroup }) => [FollowupEvalID, TaskGroup]));
  const rows = Evaluations.flatMap(({ ID, Status, WaitUntil }) => {
    const group = groups.get(ID);
    return group && Status === "pending" && WaitUntil
      ? [[group, shortId(ID, detail), relativeTime(fromTimestamp(WaitUntil))]]
      : [];
  });
  return rows.length === 0 ? [] : table([["Task Group", "Eval ID", "Eval Time"], ...rows]);
}
