// A task's record, before and after each thing that can happen to it.
import { after, toTimestamp, type UnixNanos } from "@drover/base";
import type { Restart } from "@drover/model";
import type { Run, RunExit } from "../drivers/driver.js";
import { toTaskHandle } from "../remote/handles.js";
import type { RunRef, TaskRecord } from "../store/records.js";
import * as events from "./events.js";
import { decideRestart, type Ending } from "./restart-policy.js";

export function received(now: UnixNanos): TaskRecord {
  const state = { State: "pending", Failed: false, Restarts: 0, Events: [], TaskHandle: null } as const;
  return noted({ state, restarts: { intervalStart: now, attempts: 0 } }, events.received, now);
}

export function noted(record: TaskRecord, happening: events.Happening, at: UnixNanos): TaskRecord {
  return { ...record, state: events.withEvent(record.state, happening, at) };
}

export function started(record: TaskRecord, run: RunRef, now: UnixNanos): TaskRecord {
  const { restartAt: _due, state, ...rest } = noted(withoutRequest(record), events.started, now);
  const StartedAt = toTimestamp(now);
  return Object.assign(rest, {
    run,
    state: Object.assign({}, state, { State: "running" as const, StartedAt }),
  });
}

/** A remote task keeps the ID under which it was first started, by whichever allocation. */
export function launched(
  record: TaskRecord,
  id: string,
  { handle, remote, address }: Run,
  now: UnixNanos,
): TaskRecord {
  if (!remote) return started(record, { id, handle, ...(address && { address }) }, now);
  const state = { ...record.state, TaskHandle: toTaskHandle(handle), Remote: remote };
  return started({ ...record, state }, { id: remote.ID, handle }, now);
}

/** Its run never began, or went with the machine. Neither counts as a failure. */
export function withoutRun(before: TaskRecord, now: UnixNanos): TaskRecord {
  const { run: _, ...record } = before;
  if (record.state.State !== "running") return record;
  return noted({ ...record, state: { ...record.state, State: "pending" } }, events.notFoundAgain, now);
}

export function exited({ run, ...record }: TaskRecord, exit: RunExit): TaskRecord {
  return noted({ ...record, spentRun: run }, events.terminated(exit), exit.at);
}

export function dead(record: TaskRecord, at: UnixNanos): TaskRecord {
  return { ...record, state: { ...record.state, State: "dead", FinishedAt: toTimestamp(at) } };
}

/** It was stopped before it had done its work, which is how the servers know to run batch work again. */
export function killed(record: TaskRecord, at: UnixNanos): TaskRecord {
  return dead(noted(record, events.killed, at), at);
}

/** An operator's restart is made at once, and uses up no attempt. */
export function restartedOnRequest(before: TaskRecord, now: UnixNanos): TaskRecord {
  return awaitingRestart(noted(withoutRequest(before), events.restartingOnRequest, now), now);
}

/** Of a restart. */
export function withoutRequest(before: TaskRecord): TaskRecord {
  const { isRestarting: _asked, isUnhealthy: _why, ...record } = before;
  return record;
}

function awaitingRestart(record: TaskRecord, now: UnixNanos): TaskRecord {
  const { FinishedAt: _, ...state } = record.state;
  return {
    ...record,
    state: { ...state, State: "pending", Restarts: state.Restarts + 1, LastRestart: toTimestamp(now) },
  };
}

/** Applies the restart policy to a task whose run has ended, or could not begin. */
export function afterEnding(
  record: TaskRecord,
  policy: Restart,
  ending: Ending,
  moment: { now: UnixNanos; chance: number },
): TaskRecord {
  const { now } = moment;
  const decision = decideRestart(policy, record.restarts, ending, moment);
  if (decision.action === "finish") return dead(record, now);
  if (decision.action === "fail") return dead(noted(record, events.notRestarting(decision.reason), now), now);
  return {
    ...awaitingRestart(noted(record, events.restarting(decision), now), now),
    restarts: decision.history,
    restartAt: after(now, decision.delay),
  };
}
