// The order in which a group's tasks start and stop. It follows from their records alone, so a new agent
// goes on from wherever the last one was.
import { isSidecar, keepsGroupAlive, type Phase, phaseOf, type Task } from "@drover/model";
import type { TaskRecord } from "../store/records.js";
import * as events from "../tasks/events.js";

export interface Member {
  readonly task: Task;
  readonly record: TaskRecord;
}

/** What each of the others must have come to, before a run of a task in this phase. */
const PRECONDITIONS: Record<Phase, (other: Member) => boolean> = {
  prestart: () => true,
  main: (other) =>
    phaseOf(other.task) !== "prestart" || (isSidecar(other.task) ? hasComeUp(other) : isDead(other)),
  poststart: (other) => phaseOf(other.task) !== "main" || hasComeUp(other),
  poststop: (other) => phaseOf(other.task) === "poststop" || isDead(other),
};

export function mayStart(task: Task, group: readonly Member[]): boolean {
  return group.every(PRECONDITIONS[phaseOf(task)]);
}

/** Why the tasks that are left must stop, if they must. */
export function reasonToStop(group: readonly Member[]): events.Happening | undefined {
  const failed = group.find(({ record }) => record.state.Failed);
  if (failed) return events.siblingFailed(failed.task.Name);
  if (hasWorkLeft(group)) return undefined;
  return group.some((one) => one.task.Leader && isDead(one)) ? events.leaderDead : events.mainTasksDead;
}

export function hasWorkLeft(group: readonly Member[]): boolean {
  if (group.some((one) => one.task.Leader && isDead(one))) return false;
  return group.some((one) => keepsGroupAlive(one.task) && !isDead(one));
}

/** The leader goes first and sidecars last, so that proxies and log shippers see the others out. */
export function stoppingOrder<M extends Member>(group: readonly M[]): M[][] {
  const waveOf = ({ task }: M): number => (task.Leader ? 0 : isSidecar(task) ? 2 : 1);
  const stopped = group.filter(({ task }) => phaseOf(task) !== "poststop");
  return [0, 1, 2].map((wave) => stopped.filter((one) => waveOf(one) === wave));
}

/** A start that failed counts. Until one has begun, the allocation has done nothing that needs to be cleaned up. */
export function hasBegun({ record: { run, state } }: Member): boolean {
  return run !== undefined || state.StartedAt !== undefined || state.Failed || state.Restarts > 0;
}

function isDead({ record }: Member): boolean {
  return record.state.State === "dead";
}

/** One that is waiting out a failure counts, or a short run could be missed for ever. */
function hasComeUp({ record: { state, isRestarting, restartAt } }: Member): boolean {
  if (state.StartedAt === undefined || isRestarting) return false;
  return state.State !== "pending" || restartAt !== undefined;
}
