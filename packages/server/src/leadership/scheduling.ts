// Runs the scheduler on what the broker hands out. Plans are made one at a time, so none competes with
// another for room, and many are on their way to the log at once.
import {
  after,
  breathe,
  hasCode,
  mapValues,
  messageOf,
  minutes,
  Notifier,
  politely,
  type Scope,
  sleep,
  toTimestamp,
} from "@drover/base";
import { jobToSchedule } from "@drover/fsm";
import { isEqual, type JobRef, type Outcome, type Plan } from "@drover/model";
import { ConnectionRefused, type Invoke, type PlanSubmission } from "@drover/rpc";
import { type NodeIndex, type Schedule, schedule } from "@drover/scheduler";
import { schedulerConfigOf } from "../scheduler-config/in-force.js";
import type { Broker, Lease } from "./broker.js";
import type { Term } from "./commit.js";
import type { PlanApplier } from "./plan-applier.js";

const MOST_IN_FLIGHT = 128;
/** Placements and patches. With more, heartbeats and reads would wait for seconds behind them. */
const MOST_STEPS_IN_FLIGHT = 2000;
const RUNS_BETWEEN_PAUSES = 16;
/** A plan that is refused this often in a row, with no change to its job, is a failure. */
const MOST_CONFLICTS = 10;
const MOST_DELIVERIES = 3;
const REDELIVERY_MS = 1000;
const RETRY_AFTER_FAILURE = minutes(1);

export interface Scheduling extends Term {
  readonly broker: Broker;
  readonly nodes: NodeIndex;
  readonly applier: Pick<PlanApplier, "close">;
  readonly submit: Invoke<PlanSubmission, unknown>;
}

/** A plan on its way to the log. */
interface Flight {
  readonly places: boolean;
  /** Jobs that found no room meanwhile. They could not preempt its allocations, which did not yet exist. */
  readonly overlookedBy: JobRef[];
}

export async function runSchedulers(context: Scheduling, scope: Scope): Promise<void> {
  const landings = new Notifier();
  const flights = new Set<Flight>();
  let stepsInFlight = 0;
  const hasRoom = (): boolean => flights.size < MOST_IN_FLIGHT && stepsInFlight < MOST_STEPS_IN_FLIGHT;
  for (let runs = 1; ; runs++) {
    await landings.until(hasRoom, scope.signal);
    const lease = await context.broker.next(scope.signal);
    const planning = plan(context, lease);
    const made = await planning.catch(() => undefined);
    if (made?.couldEvict) for (const earlier of flights) if (earlier.places) earlier.overlookedBy.push(lease);
    const flight: Flight = {
      places: made?.parts.some((part) => part.Placements.length > 0) ?? false,
      overlookedBy: [],
    };
    // A plan has one part in flight at a time.
    const steps = made?.parts[0] ? stepsIn(made.parts[0]) : 0;
    flights.add(flight);
    stepsInFlight += steps;
    scope.spawn("evaluation", () =>
      seeThrough(context, lease, planning).finally(() => {
        flights.delete(flight);
        stepsInFlight -= steps;
        for (const job of flight.overlookedBy) context.broker.roomAppearedFor(job);
        landings.notify();
      }),
    );
    if (runs % RUNS_BETWEEN_PAUSES === 0) await breathe(context.clock);
  }
}

export function stepsIn({ Patches, Placements }: Plan): number {
  return Placements.reduce((count, { Allocations }) => count + Allocations.length, Patches.length);
}

async function plan(context: Scheduling, lease: Lease): Promise<Schedule> {
  const { state, nodes, clock, meter, signal } = context;
  const { tables, index } = state;
  const job = jobToSchedule(tables, lease);
  const brief = { job, tables, index, nodes, config: schedulerConfigOf(context), now: clock.now(), ...lease };
  const startMs = clock.monotonicMs();
  const made = await politely(clock, schedule(brief), signal);
  const type = tables.evaluations.get(lease.evaluationIds[0])?.Type;
  if (type) meter.sample(`nomad.nomad.worker.invoke_scheduler.${type}`).add(clock.monotonicMs() - startMs);
  for (const part of made.parts) nodes.reserve(part);
  return made;
}

async function seeThrough(context: Scheduling, lease: Lease, planning: Promise<Schedule>): Promise<void> {
  let served = true;
  try {
    await submit(context, lease, await planning);
  } catch (error) {
    context.signal.throwIfAborted();
    served = await recover(context, lease, error);
  }
  context.broker.release(lease, served);
}

async function submit(context: Scheduling, lease: Lease, made: Schedule): Promise<void> {
  if (isStillBlocked(context, lease, made)) return;
  try {
    for (const Plan of made.parts) await context.submit({ Plan, Token: lease.token }, context.signal);
  } finally {
    await context.applier.close(lease);
    const unused = made.parts.filter((part) => context.nodes.release(part));
    if (unused.length > 0) context.broker.roomAppeared();
  }
}

/** A blocked evaluation costs no log entry while as many wait for the same reasons, on however many nodes. */
function isStillBlocked({ state }: Scheduling, { evaluationIds }: Lease, made: Schedule): boolean {
  if (evaluationIds.length > 1 || made.changesAnything) return false;
  const evaluation = state.tables.evaluations.get(evaluationIds[0]);
  return evaluation?.Status === "blocked" && isEqual(gistOf(evaluation), gistOf(made.outcome));
}

function gistOf({ FailedTGAllocs }: Pick<Outcome, "FailedTGAllocs">): unknown {
  return mapValues(FailedTGAllocs, ({ CoalescedFailures, ConstraintFiltered, DimensionExhausted }) => [
    CoalescedFailures,
    mapValues({ ...ConstraintFiltered, ...DimensionExhausted }, () => true),
  ]);
}

/** Tells whether the lease's evaluations have been ended. */
async function recover(
  { log, clock, commit, signal }: Scheduling,
  lease: Lease,
  err: unknown,
): Promise<boolean> {
  const { setbacks, evaluationIds: IDs } = lease;
  if (hasCode(err, "conflict") && ++setbacks.conflicts < MOST_CONFLICTS) return false;
  // A server that is stopping shuts its port before it lays down its duties. That is no fault of the job's.
  const isShutOut = err instanceof ConnectionRefused;
  const about = { err, eval_id: IDs[0], job_id: lease.JobID };
  if (isShutOut) log.warn(about, "cannot submit a plan");
  else log.error(about, "an evaluation failed");
  if (isShutOut || ++setbacks.failures < MOST_DELIVERIES) {
    await sleep(clock, REDELIVERY_MS, signal);
    return false;
  }
  const Reason = `evaluation reached delivery limit (${MOST_DELIVERIES}): ${messageOf(err)}`;
  await commit("evaluation.fail", {
    IDs,
    Reason,
    RetryAt: toTimestamp(after(clock.now(), RETRY_AFTER_FAILURE)),
  });
  return true;
}
