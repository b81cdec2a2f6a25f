// A group has one seat on each node. This finds who holds each, who must leave, and which are vacant.
import { groupBy } from "@drover/base";
import {
  type Allocation,
  awaitsReplacement,
  isActive,
  isClientTerminal,
  isTerminal,
  wasKilled,
} from "@drover/model";
import type { Appointment } from "../reconciler/bookings.js";
import { isOfVersion } from "../reconciler/deployment.js";
import type { Stop } from "../reconciler/situation.js";
import { lost, migrated, notNeeded, rescheduled } from "../reconciler/stops.js";
import { expiryOf, whereaboutsOf } from "../reconciler/whereabouts.js";
import type { SystemGroupSituation } from "./situation.js";

export interface Vacancy {
  readonly nodeId: string;
  /** The last to have been there. */
  readonly previous: Allocation | undefined;
}

export class Seating {
  readonly stops: Stop[] = [];
  /** To run, on a node that is heard from. */
  readonly present: Allocation[] = [];
  /** Unknown, or about to be. Nothing runs in their place. */
  readonly away: Allocation[] = [];
  readonly expiries: Appointment[] = [];
  /** Ended or told to, and keeping their seats all the same. */
  readonly spent: Allocation[] = [];
  /** On open nodes. */
  readonly vacancies: Vacancy[] = [];

  readonly #situation: SystemGroupSituation;

  constructor(situation: SystemGroupSituation) {
    this.#situation = situation;
    const vacated = new Map<string, Allocation | undefined>();
    const byNode = groupBy(situation.allocations, ({ NodeID }) => NodeID);
    for (const [nodeId, own] of byNode) {
      const newestFirst = own.sort((a, b) => b.CreateIndex - a.CreateIndex);
      if (!this.#isHeld(newestFirst)) vacated.set(nodeId, newestFirst[0]);
    }
    for (const nodeId of situation.territory.open) {
      const previous = vacated.get(nodeId);
      if (previous || !byNode.has(nodeId)) this.vacancies.push({ nodeId, previous });
      // Once stopped, it no longer holds the seat against a later pass that has found room.
      if (previous && awaitsReplacement(previous) && situation.job.Type === "system")
        this.stops.push(rescheduled(previous));
    }
  }

  #isHeld(newestFirst: readonly Allocation[]): boolean {
    let isHeld = false;
    for (const allocation of newestFirst.filter((one) => !isTerminal(one))) {
      if (isHeld) this.stops.push(notNeeded(allocation));
      else isHeld = this.#stays(allocation);
    }
    const [latest] = newestFirst;
    if (isHeld || !latest || !keepsSeat(latest, this.#situation)) return isHeld;
    this.spent.push(latest);
    return true;
  }

  #stays(allocation: Allocation): boolean {
    const situation = this.#situation;
    const whereabouts = whereaboutsOf(allocation, situation);
    if (whereabouts === "lost") this.stops.push(lost(allocation));
    else if (whereabouts === "migrating") this.stops.push(migrated(allocation));
    else if (!situation.territory.keeps(allocation)) this.stops.push(notNeeded(allocation));
    else {
      (whereabouts === "in-place" ? this.present : this.away).push(allocation);
      if (whereabouts === "disconnecting")
        this.expiries.push({ allocation, at: expiryOf(allocation, situation) });
      return true;
    }
    return false;
  }
}

/** Whether one that no longer runs, or is being stopped, keeps another from taking its place. */
function keepsSeat(allocation: Allocation, { job, current, revives }: SystemGroupSituation): boolean {
  if (job.Type === "sysbatch") return isOfVersion(allocation, job) && !wasPreempted(allocation);
  const isDeploying = current !== undefined && isActive(current);
  if (!isTerminal(allocation))
    return allocation.DesiredTransition.Migrate === true && !revives && !isDeploying;
  if (!awaitsReplacement(allocation)) return false;
  // A member's failure is for its deployment to judge.
  if (isDeploying && allocation.DeploymentID === current.ID) return true;
  const isOvertaken = !isOfVersion(allocation, job) && allocation.CreateIndex < job.JobModifyIndex;
  return !revives && !isOvertaken;
}

/** Work that was evicted may still have ended by itself. */
function wasPreempted(allocation: Allocation): boolean {
  if (allocation.DesiredStatus !== "evict") return false;
  return !isClientTerminal(allocation) || wasKilled(allocation);
}
