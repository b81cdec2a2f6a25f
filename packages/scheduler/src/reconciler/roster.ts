// Sorts a group's allocations by what each means for the group's slots.
import { lookUp } from "@drover/base";
import {
  type Allocation,
  disconnectPolicy,
  isActive,
  isTerminal,
  runsToCompletion,
  wasKilled,
} from "@drover/model";
import type { Appointment } from "./bookings.js";
import { isOfVersion } from "./deployment.js";
import { retryOf } from "./reschedule.js";
import type { GroupSituation } from "./situation.js";
import { clientStopOf, expiryOf, type Whereabouts, whereaboutsOf } from "./whereabouts.js";

/** An allocation that is in none of its lists needs nothing, and fills no slot. */
export class Roster {
  /** Batch work of an earlier job version that has ended. */
  readonly history: Allocation[] = [];
  /** Unpromoted canaries of a deployment that has failed or been overtaken. */
  readonly abandonedCanaries: Allocation[] = [];
  /** Canaries that are lost or migrating. New canaries take their place, not replacements. */
  readonly displacedCanaries: Allocation[] = [];
  readonly migrating: Allocation[] = [];
  readonly lost: Allocation[] = [];
  /** Unknown, or about to be. */
  readonly away: Allocation[] = [];
  /** Failed, and to be replaced now. */
  readonly due: Allocation[] = [];
  /** All others that fill a slot. */
  readonly staying: Allocation[] = [];

  /** Lost or away, and to be replaced if that leaves a slot empty. */
  readonly missing: Allocation[] = [];
  /** Lost or away, and keeping a slot empty because they may still be running. */
  readonly awaited: Allocation[] = [];
  /** The current deployment's, other than the abandoned and the displaced. */
  readonly canaries = new Set<Allocation>();

  // Those that need an evaluation at a later time.
  readonly retries: Appointment[] = [];
  readonly expiries: Appointment[] = [];
  readonly clientStops: Appointment[] = [];

  readonly #situation: GroupSituation;
  readonly #isBatch: boolean;
  readonly #canaryIds: ReadonlySet<string>;
  readonly #areCanariesAbandoned: boolean;

  constructor(situation: GroupSituation) {
    const { job, group, deployment, current } = situation;
    const progress = lookUp(deployment?.TaskGroups, group.Name);
    this.#situation = situation;
    this.#isBatch = runsToCompletion(job.Type);
    this.#canaryIds = new Set(progress?.PlacedCanaries);
    this.#areCanariesAbandoned = !progress?.Promoted && (!current || current.Status === "failed");
    for (const allocation of situation.allocations) this.#sort(allocation);
  }

  #sort(allocation: Allocation): void {
    const situation = this.#situation;
    const isCanary = this.#canaryIds.has(allocation.ID);
    if (isCanary && this.#areCanariesAbandoned) return void this.abandonedCanaries.push(allocation);
    const whereabouts = whereaboutsOf(allocation, situation);
    if (isCanary && situation.current) {
      if (whereabouts === "lost" || whereabouts === "migrating")
        return void this.displacedCanaries.push(allocation);
      this.canaries.add(allocation);
    }
    if (whereabouts === "migrating") this.migrating.push(allocation);
    else if (whereabouts === "lost") this.#sortLost(allocation);
    else if (whereabouts !== "in-place") this.#sortAway(allocation, whereabouts);
    else if (isLeftToItsClient(allocation, situation)) this.#sortLeftToItsClient(allocation);
    else if (this.#isHistory(allocation)) this.history.push(allocation);
    else if (fillsSlot(allocation, this.#isBatch)) this.#sortSeated(allocation);
  }

  #sortLost(allocation: Allocation): void {
    this.lost.push(allocation);
    const at = clientStopOf(allocation, this.#situation);
    if (at !== undefined) this.clientStops.push({ allocation, at });
    const wasReplacedWhileAway = allocation.AllocStates.length > 0 && allocation.NextAllocation !== "";
    if (!wasReplacedWhileAway) (at === undefined ? this.missing : this.awaited).push(allocation);
  }

  #sortAway(allocation: Allocation, whereabouts: Whereabouts): void {
    const situation = this.#situation;
    this.away.push(allocation);
    if (whereabouts === "disconnecting")
      this.expiries.push({ allocation, at: expiryOf(allocation, situation) });
    if (allocation.NextAllocation !== "") return;
    (disconnectPolicy(situation.specOf(allocation)).replace ? this.missing : this.awaited).push(allocation);
  }

  #sortLeftToItsClient(allocation: Allocation): void {
    const isWaitOver = this.#situation.evaluationIds.has(allocation.FollowupEvalID);
    (isWaitOver ? this.missing : this.awaited).push(allocation);
  }

  #sortSeated(allocation: Allocation): void {
    const { current, group } = this.#situation;
    // A deployment decides for itself when its members may be replaced.
    const isMember = current?.ID === allocation.DeploymentID && isActive(current);
    const isHeld = isMember && !allocation.DesiredTransition.Reschedule;
    const retry = isHeld ? "never" : retryOf(allocation, group.ReschedulePolicy, this.#situation);
    (retry === "now" ? this.due : this.staying).push(allocation);
    if (typeof retry === "number" && allocation.FollowupEvalID === "")
      this.retries.push({ allocation, at: retry });
  }

  #isHistory(allocation: Allocation): boolean {
    return this.#isBatch && isTerminal(allocation) && !isOfVersion(allocation, this.#situation.job);
  }
}

/** Lost in an earlier pass, which booked an evaluation for when its client will have stopped it. */
function isLeftToItsClient(allocation: Allocation, { isPending, specOf }: GroupSituation): boolean {
  const { ClientStatus, NextAllocation, FollowupEvalID } = allocation;
  if (ClientStatus !== "lost" || NextAllocation !== "" || !isPending(FollowupEvalID)) return false;
  return disconnectPolicy(specOf(allocation)).stopAfter > 0;
}

export function fillsSlot(allocation: Allocation, isBatch: boolean): boolean {
  const { DesiredStatus, ClientStatus, NextAllocation } = allocation;
  if (NextAllocation !== "" || ClientStatus === "lost") return false;
  if (isBatch) return DesiredStatus === "run" || hasFinished(allocation);
  return DesiredStatus === "run" && ClientStatus !== "complete";
}

/** Work that a drain cut short also ends with every task dead and none failed. */
function hasFinished(allocation: Allocation): boolean {
  const tasks = Object.values(allocation.TaskStates);
  if (tasks.length === 0 || (allocation.DesiredTransition.Migrate && wasKilled(allocation))) return false;
  return tasks.every(({ State, Failed }) => State === "dead" && !Failed);
}
