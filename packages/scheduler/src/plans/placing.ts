// Finds nodes for what the reconciler wants of one group.
import {
  type Allocation,
  groupOf,
  isSticky,
  type Job,
  mayPreempt,
  type RescheduleTracker,
  type Placement,
  type PlacementMetrics,
} from "@drover/model";
import type { Ground, Means } from "../placement/bidding.js";
import { type Failures, metricsOf } from "../placement/failures.js";
import type { Choice, Placer } from "../placement/placer.js";
import { historyAfter } from "../reconciler/reschedule.js";
import type { GroupChanges, Situation, Stop, Wanted } from "../reconciler/situation.js";
import { replaced } from "../reconciler/stops.js";
import { type Line, Lines } from "./lines.js";
import type { Step } from "./parts.js";
import { partitionStops, stopPatch } from "./patching.js";

/** In nodes judged. */
const WORK_PER_PLACEMENT = 50;

export interface Placing extends Ground {
  readonly job: Job;
  readonly promotedVersion: (allocation: Allocation) => Job;
  readonly situation: Situation;
}

export interface Placed {
  readonly steps: readonly Step[];
  /** Set if any found no node. */
  readonly failure: PlacementMetrics | undefined;
  readonly stranded: Stranded | undefined;
}

/** The first of a group's allocations that found no node. */
export interface Stranded {
  /** The version that it was to run. */
  readonly job: Job;
  readonly index: number;
  /** What was to make way for it. */
  readonly leaver: Allocation | undefined;
}

/** `stop` happens only if a node is found, so a job that no longer fits keeps what it has. */
interface Request extends Wanted {
  readonly stop?: Stop | undefined;
}

export function* placeGroup(
  changes: GroupChanges,
  deploymentId: string,
  context: Placing,
): Generator<void, Placed> {
  const lines = new Lines(changes.name, deploymentId, context);
  const steps: Step[] = [];
  const touch = (nodeId: string): void => {
    for (const { placer } of lines.all) placer.reconsider(nodeId);
  };
  let failures: Failures | undefined;
  let stranded: Stranded | undefined;

  for (const request of requestsOf(changes)) {
    const job =
      request.keepsVersion && request.previous ? context.promotedVersion(request.previous) : context.job;
    const volumes = lines.volumesFor(job, request.index);
    // Each would have all nodes judged again, for a reason that is not shown.
    if (failures && volumes.some(({ obstacle }) => obstacle)) {
      failures.count++;
      continue;
    }
    const line = lines.lineFor(job, volumes);

    const leaver = request.stop?.allocation;
    const keep = leaver && context.draft.remove(leaver);
    if (leaver) touch(leaver.NodeID);
    const step = yield* placeOne(request, line, context);
    if (step) {
      steps.push(step);
      touch(step.placement.NodeID);
    } else {
      failures = line.placer.noteFailure(request.nodeId, failures);
      stranded ??= { job, index: request.index, leaver };
      keep?.();
      if (leaver) touch(leaver.NodeID);
    }

    context.effort.spend(WORK_PER_PLACEMENT);
    if (context.effort.isPauseDue()) yield;
  }
  return { steps, stranded, failure: failures && metricsOf(failures) };
}

/** Updates come first: the room that they free may be what the others need. */
function requestsOf(changes: GroupChanges): Request[] {
  const { ifPlaced } = partitionStops(changes);
  return [
    ...changes.destructive.map((one) => ({ stop: replaced(one.previous), ...one })),
    ...changes.wanted.map((one) => (one.previous ? { stop: ifPlaced.get(one.previous.ID), ...one } : one)),
  ];
}

function* placeOne(
  request: Request,
  { placer, batch }: Line,
  context: Placing,
): Generator<void, (Step & { readonly placement: Placement }) | undefined> {
  const { job, random, situation } = context;
  const { stop, previous } = request;
  const policy = groupOf(job, batch.TaskGroup)?.ReschedulePolicy ?? null;
  const history = request.reschedule && previous ? historyAfter(previous, policy, situation.now) : null;
  const group = groupOf(job, batch.TaskGroup);
  const prefersHome = group !== undefined && isSticky(group);
  const find = (means: Means): Generator<void, Choice | undefined> =>
    findNode(placer, means, request, prefersHome, history);
  const choice =
    (yield* find("free room")) ??
    (mayPreempt(context.config, job.Type) ? yield* find("eviction") : undefined);
  if (!choice) return undefined;
  const placement = {
    ID: random.uuid(),
    Index: request.index,
    ...choice,
    Canary: request.canary,
    PreviousAllocation: previous?.ID ?? "",
    RescheduleTracker: history,
  };
  return { patch: stop && stopPatch(stop, situation), placement, batch };
}

function* findNode(
  placer: Placer,
  means: Means,
  { nodeId, previous }: Request,
  prefersHome: boolean,
  history: RescheduleTracker | null,
): Generator<void, Choice | undefined> {
  if (nodeId !== undefined) return placer.placeOn(nodeId, means);
  const preferred = prefersHome ? previous?.NodeID : history ? undefined : previous?.DesiredTransition.MoveTo;
  return (
    (preferred === undefined ? undefined : placer.placeOn(preferred, means)) ??
    (yield* placer.place(
      means,
      history ? new Set(history.Events.map(({ PrevNodeID }) => PrevNodeID)) : undefined,
    ))
  );
}
