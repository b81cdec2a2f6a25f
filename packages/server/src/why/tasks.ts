// What is wrong with the allocations that a job has. Those with the same trouble make one finding.
import type { Finding } from "@drover/api";
import { counted, groupBy, minutes, quote, seconds } from "@drover/base";
import { abandonedWork, holdersOf } from "@drover/fsm";
import {
  type Allocation,
  allocationIndex,
  csiVolumesOf,
  groupOf,
  isReleasing,
  jobKey,
  type TaskEvent,
  type TaskState,
  WAITING_FOR_VOLUME,
} from "@drover/model";
import { finding, type Subject } from "./finding.js";

/** A task that was restarted longer ago has recovered. */
const RECENTLY = minutes(5);
const USUAL_START = seconds(30);
const MOST_FINDINGS = 20;
/** The events that say why a run ended, or never began. */
const ENDINGS = new Set([
  "Terminated",
  "Driver Failure",
  "Setup Failure",
  "Failed Validation",
  "Failed Artifact Download",
  "Task hook failed",
]);

interface Trouble extends Pick<Finding, "Kind" | "Details"> {
  /** Follows the task's name. */
  readonly says: string;
  readonly Advice?: string;
  readonly NeedsAction?: boolean;
}

interface Case extends Subject {
  readonly allocation: Allocation;
  readonly state: TaskState;
  readonly last: TaskEvent;
}

type Symptom = (given: Case) => Trouble | undefined;

const crash: Symptom = ({ tables, allocation, state, last, now }) => {
  const restart = state.Events.findLast(
    ({ Type, Details }) => Type === "Restarting" && Details["restart_reason"],
  );
  const isLooping = restart && state.State !== "dead" && (restart === last || now - restart.Time < RECENTLY);
  if (!state.Failed && !isLooping) return undefined;
  const newestFirst = state.Events.toReversed();
  const ending =
    newestFirst.find(({ Type }) => ENDINGS.has(Type)) ?? newestFirst.find((one) => one.FailsTask) ?? last;
  const signaled = newestFirst.find(({ Type }) => Type === "Restart Signaled");
  const retry = tables.evaluations.get(allocation.FollowupEvalID);
  const attempts = allocation.RescheduleTracker?.Events.length ?? 0;
  return {
    Kind: "crash",
    says: state.Failed ? "has failed" : "keeps crashing",
    Details: [
      `Its last run ended with: ${ending.DisplayMessage}`,
      ...(signaled?.DisplayMessage.startsWith("healthcheck")
        ? [`It was restarted for: ${signaled.DisplayMessage}`]
        : []),
      `It has had ${counted(state.Restarts, "restart")}${attempts > 0 ? `, after ${counted(attempts, "rescheduling")}` : ""}.`,
      ...(last === ending ? [] : [`Latest: ${last.DisplayMessage}`]),
      ...(retry?.Status === "pending" && retry.WaitUntil ? [`It is rescheduled at ${retry.WaitUntil}.`] : []),
    ],
  };
};

const template: Symptom = ({ state, last }) => {
  if (state.State !== "pending" || last.Type !== "Template") return undefined;
  const Advice = "It starts by itself once it can read that.";
  return {
    Kind: "template",
    says: "waits for what a template needs",
    Details: [last.DisplayMessage],
    Advice,
  };
};

const volume: Symptom = ({ tables, job, allocation, state, last }) => {
  if (state.State !== "pending") return undefined;
  const group = groupOf(job, allocation.TaskGroup);
  const claims = (group ? csiVolumesOf(group, allocationIndex(allocation.Name)) : [])
    .flatMap(({ VolumeID }) => holdersOf(tables, { Namespace: job.Namespace, VolumeID }))
    .filter((claim) => (claim.AllocationID === allocation.ID ? claim.State === "attaching" : true));
  const isTold = last.DisplayMessage.startsWith(WAITING_FOR_VOLUME);
  if (!isTold && !claims.some(({ AllocationID }) => AllocationID === allocation.ID)) return undefined;
  const held = claims.slice(0, 3).map((claim) => {
    const holder =
      claim.AllocationID === allocation.ID
        ? "Its own claim"
        : `The claim of allocation ${claim.AllocationID.slice(0, 8)}`;
    const standing = `${isReleasing(claim) ? "being released" : claim.State}${claim.Problem && `: ${claim.Problem}`}`;
    return `${holder} on volume ${quote(claim.VolumeID)} is ${standing}`;
  });
  return {
    Kind: "volume",
    says: "waits to claim a volume",
    Details: [...(isTold ? [last.DisplayMessage] : []), ...held],
  };
};

const unhealthy: Symptom = ({ allocation, state }) => {
  const verdict = state.Events.findLast(({ Type }) => Type === "Alloc Unhealthy");
  if (!verdict || allocation.DeploymentStatus?.Healthy !== false) return undefined;
  return { Kind: "unhealthy", says: "was found unhealthy", Details: [verdict.DisplayMessage] };
};

/** In an allocation that runs, a task may be pending because it is a poststop task. */
const slowStart: Symptom = ({ allocation, state, last, now }) =>
  state.State === "pending" &&
  allocation.ClientStatus === "pending" &&
  now - allocation.CreateTime > USUAL_START
    ? {
        Kind: "starting",
        says: "has not started yet",
        Details: [`Latest: ${last.DisplayMessage}`],
        NeedsAction: false,
      }
    : undefined;

/** The first that applies is told. */
const symptoms = [crash, template, volume, unhealthy, slowStart];

export function taskFindings(subject: Subject): Finding[] {
  const allocations = allocationsToExamine(subject);
  const troubles = allocations.flatMap((allocation) =>
    Object.entries(allocation.TaskStates).flatMap(([Task, state]) => {
      const last = state.Events.at(-1);
      const given = last && allocation.ClientStatus !== "unknown" && { allocation, state, last, ...subject };
      const trouble =
        given && symptoms.reduce<Trouble | undefined>((found, one) => found ?? one(given), undefined);
      return trouble ? { allocation, Task, ...trouble } : [];
    }),
  );
  const alike = groupBy(troubles, ({ allocation, Task, says }) =>
    JSON.stringify([allocation.TaskGroup, Task, says]),
  );
  const findings = [...alike.values()].flatMap(([first, ...rest]) => {
    if (!first) return [];
    const { allocation, Kind, says, ...told } = first;
    const { ID: AllocID, TaskGroup } = allocation;
    const others = rest.length > 0 ? ` and ${counted(rest.length, "other")}` : "";
    const summary = `Task ${quote(told.Task)} of group ${quote(TaskGroup)} ${says}, in allocation ${AllocID.slice(0, 8)}${others}.`;
    return finding(Kind, summary, { TaskGroup, AllocID, ...told });
  });
  return [...findings.slice(0, MOST_FINDINGS), ...ofWholeAllocations(allocations, subject)];
}

/** A successor that has yet to prove itself says nothing of a loop, so the failure before it speaks for it. */
function allocationsToExamine({ tables, head, now }: Subject): Allocation[] {
  const current = tables.allocations
    .by("job", jobKey(head))
    .filter(
      (one) =>
        one.JobCreateIndex === head.JobCreateIndex && one.DesiredStatus === "run" && !one.NextAllocation,
    )
    .filter(
      (one) =>
        one.ClientStatus !== "complete" &&
        (one.ClientStatus !== "failed" || one.JobVersion === head.JobVersion),
    );
  const forerunners = current
    .filter((one) => one.RescheduleTracker && one.ClientStatus !== "failed" && !one.DeploymentStatus?.Healthy)
    .filter((one) => now - one.CreateTime < RECENTLY)
    .flatMap((one) => tables.allocations.get(one.PreviousAllocation) ?? []);
  return [...current, ...forerunners];
}

function ofWholeAllocations(allocations: readonly Allocation[], { tables, job, now }: Subject): Finding[] {
  const unknown = allocations.filter(({ ClientStatus }) => ClientStatus === "unknown");
  const unheard = allocations.filter(
    (one) =>
      one.ClientStatus === "pending" &&
      Object.keys(one.TaskStates).length === 0 &&
      now - one.CreateTime > USUAL_START,
  );
  const about = (Kind: Finding["Kind"], [first, ...rest]: Allocation[], says: string): Finding[] => {
    if (!first) return [];
    const summary = `For ${counted(1 + rest.length, "allocation")}, ${says}.`;
    const Details = [`One is ${first.ID.slice(0, 8)}, on ${first.NodeName}.`];
    return [finding(Kind, summary, { Details, AllocID: first.ID, NeedsAction: Kind === "abandoned" })];
  };
  return [
    ...about("disconnected", unknown, "the node has fallen silent, and the disconnect block waits for it"),
    ...about("abandoned", abandonedWork(tables, job), "the work was lost or stopped before it had finished"),
    ...about("starting", unheard, "the client has reported nothing yet"),
  ];
}
