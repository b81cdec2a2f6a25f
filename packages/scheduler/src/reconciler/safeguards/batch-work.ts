// Each piece of batch work runs to its end once. A drain or an operator stops it without replacing it, because it
// may still finish before it is killed, and only its end tells whether to run it again.
import { lookUp } from "@drover/base";
import {
  type Allocation,
  allowsRetries,
  isTerminal,
  isWindingDown,
  keepsGroupAlive,
  runsToCompletion,
  wasKilled,
} from "@drover/model";
import { isOfVersion } from "../deployment.js";
import { indexOf } from "../names.js";
import { fillsSlot } from "../roster.js";
import type { GroupChanges, Situation, Wanted } from "../situation.js";
import { wasOutlasted } from "../stops.js";
import { isGivenUp } from "../whereabouts.js";

/**
 * Work whose leader or main tasks finished by themselves is done, though that had its other tasks killed. So is work that an operator
 * stopped and left to a policy that allows no retries.
 */
export function withEndedWorkSettled(situation: Situation): Situation {
  const isFinished = (one: Allocation): boolean => {
    const { Tasks, ReschedulePolicy } = situation.specOf(one);
    if (one.DesiredTransition.Reschedule && !allowsRetries(ReschedulePolicy)) return true;
    const leader = Tasks.find(({ Leader }) => Leader);
    return (leader ? [leader] : Tasks.filter(keepsGroupAlive)).every(({ Name }) => {
      const state = lookUp(one.TaskStates, Name);
      return state?.State === "dead" && !state.Events.some(({ Type }) => Type === "Killed");
    });
  };
  const finished = new Set(
    drained(situation).filter((one) => one.ClientStatus === "complete" && isFinished(one)),
  );
  if (finished.size === 0) return situation;
  const unmarked = (one: Allocation): Allocation =>
    finished.has(one) ? { ...one, DesiredTransition: {} } : one;
  return { ...situation, allocations: situation.allocations.map(unmarked) };
}

/** Keeps the slots of work that is winding down empty, and names as previous the work that has ended. */
export function withRerunsInTurn(group: GroupChanges, situation: Situation): GroupChanges {
  const own = drained(situation);
  if (own.length === 0) return group;
  const byIndex = new Map(
    own.toSorted((a, b) => a.CreateIndex - b.CreateIndex).map((one) => [indexOf(one), one]),
  );
  const wanted = group.wanted.flatMap((one): Wanted[] => {
    const previous = one.previous ? undefined : byIndex.get(one.index);
    if (!previous) return [one];
    return isWindingDown(previous) && !isGivenUp(previous, situation) ? [] : [{ previous, ...one }];
  });
  const Place = group.counts.Place - (group.wanted.length - wanted.length);
  return { ...group, wanted, counts: { ...group.counts, Place } };
}

/** Batch work that was stopped in order to move, and has not been replaced. */
function drained({ job, allocations }: Situation): Allocation[] {
  if (!job || !runsToCompletion(job.Type)) return [];
  return allocations.filter(
    (one) =>
      one.DesiredTransition.Migrate &&
      one.DesiredStatus !== "run" &&
      one.NextAllocation === "" &&
      isOfVersion(one, job),
  );
}

/** Batch work that was killed as a surplus, or gave way to another copy. It would pass for finished, and fill a slot. */
export function discardedWork({ job, allocations }: Situation): Allocation[] {
  if (!job || !runsToCompletion(job.Type)) return [];
  return allocations.filter(
    (one) =>
      wasOutlasted(one) || (one.DesiredStatus !== "run" && !one.DesiredTransition.Migrate && wasKilled(one)),
  );
}

/** Further copies of batch work that has finished, which a disconnect can leave. They would fill other work's slots. */
export function repeatedWork({ job, allocations }: Situation): Allocation[] {
  if (!job || !runsToCompletion(job.Type)) return [];
  const current = allocations.filter((one) => isOfVersion(one, job) || !isTerminal(one));
  const finished = current.filter((one) => one.ClientStatus === "complete" && fillsSlot(one, true));
  const byName = new Map(finished.map((one) => [one.Name, one]));
  return current.filter((one) => (byName.get(one.Name) ?? one) !== one && one.ClientStatus !== "unknown");
}
