// Sorts a group's allocations by what each means for the group's slots.
import { lookUp, type UnixNanos } from "@drover/base";
import {
  type Allocation,
  type Deployment,
  isActive,
  isTerminal,
  type Job,
  runsToCompletion,
  type TaskGroup,
} from "@drover/model";
import { isOfVersion } from "./deployment.js";
import { retryOf } from "./reschedule.js";
import type { Situation } from "./situation.js";
import { isLost, isMigrating } from "./stops.js";

/** The situation of one group of a job that runs. `allocations` are the group's own. */
export interface GroupSituation extends Situation {
  readonly job: Job;
  readonly group: TaskGroup;
  readonly current: Deployment | undefined;
}

/** Each allocation is in at most one of the first seven. Those in none need nothing and fill no slot. */
export interface Roster {
  /** Batch work of an earlier job version that has ended. */
  readonly history: Allocation[];
  /** Unpromoted canaries of a deployment that has failed or been overtaken. */
  readonly abandonedCanaries: Allocation[];
  /** Canaries that are lost or migrating. New canaries take their place, not replacements. */
  readonly displacedCanaries: Allocation[];
  readonly lost: Allocation[];
  readonly migrating: Allocation[];
  /** Failed, and to be replaced now. */
  readonly due: Allocation[];
  /** All others that fill a slot. */
  readonly staying: Allocation[];
  /** Of `staying`, the failed ones that need an evaluation at a later time. */
  readonly unbooked: { readonly allocation: Allocation; readonly at: UnixNanos }[];
  /** The current deployment's, other than the abandoned and the displaced. */
  readonly canaries: Set<Allocation>;
}

export function takeRoster(situation: GroupSituation): Roster {
  const { job, group, deployment, current } = situation;
  const isBatch = runsToCompletion(job.Type);
  const progress = lookUp(deployment?.TaskGroups, group.Name);
  const canaryIds = new Set(progress?.PlacedCanaries);
  const areCanariesAbandoned = !progress?.Promoted && (!current || current.Status === "failed");
  const roster: Roster = {
    history: [],
    abandonedCanaries: [],
    displacedCanaries: [],
    lost: [],
    migrating: [],
    due: [],
    staying: [],
    unbooked: [],
    canaries: new Set(),
  };

  for (const allocation of situation.allocations) {
    const isCanary = canaryIds.has(allocation.ID);
    const moving = isMigrating(allocation) ? roster.migrating : isLost(allocation, situation) && roster.lost;
    if (isBatch && isTerminal(allocation) && !isOfVersion(allocation, job)) roster.history.push(allocation);
    else if (isCanary && areCanariesAbandoned) {
      if (allocation.DesiredStatus === "run") roster.abandonedCanaries.push(allocation);
    } else if (moving) (isCanary && current ? roster.displacedCanaries : moving).push(allocation);
    else {
      if (isCanary && current) roster.canaries.add(allocation);
      if (fillsSlot(allocation, isBatch)) seat(roster, allocation, situation);
    }
  }
  return roster;
}

function fillsSlot(allocation: Allocation, isBatch: boolean): boolean {
  const { DesiredStatus, ClientStatus, NextAllocation } = allocation;
  if (NextAllocation !== "" || ClientStatus === "lost") return false;
  if (isBatch) return DesiredStatus === "run" || hasFinished(allocation);
  return DesiredStatus === "run" && ClientStatus !== "complete";
}

/** Work that a drain cut short also ends with every task dead and none failed. */
function hasFinished({ TaskStates, DesiredTransition }: Allocation): boolean {
  const tasks = Object.values(TaskStates);
  const wasKilled = tasks.some(({ Events }) => Events.some(({ Type }) => Type === "Killed"));
  if (tasks.length === 0 || (DesiredTransition.Migrate && wasKilled)) return false;
  return tasks.every(({ State, Failed }) => State === "dead" && !Failed);
}

function seat(roster: Roster, allocation: Allocation, situation: GroupSituation): void {
  const { current, group } = situation;
  // A deployment decides for itself when its members may be replaced.
  const isHeld =
    current?.ID === allocation.DeploymentID && isActive(current) && !allocation.DesiredTransition.Reschedule;
  const retry = isHeld ? "never" : retryOf(allocation, group.ReschedulePolicy, situation);
  (retry === "now" ? roster.due : roster.staying).push(allocation);
  if (typeof retry === "number" && allocation.FollowupEvalID === "")
    roster.unbooked.push({ allocation, at: retry });
}
