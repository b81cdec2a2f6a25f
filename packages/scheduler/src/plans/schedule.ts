// State in, plan out. It reconciles in one step, then places, pausing after a fixed amount of work.
// The same evaluation on the same state gives the same plan.
import { type Dictionary, lookUp, seededRandom, type UnixNanos } from "@drover/base";
import { latestDeployment, specOf, type Tables } from "@drover/fsm";
import {
  type Allocation,
  type DesiredUpdates,
  isActive,
  type Job,
  jobKey,
  type JobRef,
  mayPreempt,
  type Outcome,
  type PlacementMetrics,
  type Plan,
  type SchedulerConfig,
  runsOnEveryNode,
} from "@drover/model";
import { Draft } from "../placement/draft.js";
import { Effort } from "../placement/effort.js";
import type { NodeIndex } from "../placement/node-index.js";
import { reconcileWithSafeguards } from "../reconciler/safeguards/safeguards.js";
import type { GroupChanges, Reconciliation, Situation } from "../reconciler/situation.js";
import { scheduleOnEveryNode } from "../system/schedule.js";
import { withAdoptions } from "./adoption.js";
import { cutIntoParts, type Step } from "./parts.js";
import { bookFollowUps, givenUp, otherPatches, partitionStops, stopPatch } from "./patching.js";
import { placeGroup, type Stranded } from "./placing.js";
import { updateVerdicts } from "./verdicts.js";
import { promotedVersion } from "./versions.js";

export interface Brief extends JobRef {
  /** Undefined if it has been purged. For a dry run, a version that was never stored. */
  readonly job: Job | undefined;
  /** The first is the one that new allocations name. */
  readonly evaluationIds: readonly [string, ...string[]];
  readonly tables: Tables;
  /** Of the state. */
  readonly index: number;
  readonly nodes: NodeIndex;
  readonly config: SchedulerConfig;
  readonly now: UnixNanos;
}

export interface Schedule {
  /** To be submitted one after another. */
  readonly parts: readonly Plan[];
  readonly outcome: Outcome;
  readonly counts: Dictionary<DesiredUpdates>;
  /** Whether it does anything other than end its evaluations. */
  readonly changesAnything: boolean;
  /** Whether anything found no room that may take the room of others. */
  readonly couldEvict: boolean;
  /** The nodes as the plan leaves them. */
  readonly draft: Draft;
  /** By group. */
  readonly stranded: ReadonlyMap<string, Stranded>;
}

export function schedule(brief: Brief): Generator<void, Schedule> {
  const { job } = brief;
  return job && !job.Stop && runsOnEveryNode(job.Type)
    ? scheduleOnEveryNode(brief, job, plan)
    : plan(brief, reconcileWithSafeguards);
}

function* plan(brief: Brief, reconcile: (situation: Situation) => Reconciliation): Generator<void, Schedule> {
  const { Namespace, JobID, job, tables, nodes, now } = brief;
  const [EvalID, ...MergedEvalIDs] = brief.evaluationIds;
  const random = seededRandom(`${EvalID}/${brief.index}`);
  const allocations = tables.allocations.by("job", jobKey(brief));
  const draft = new Draft(nodes, allocations);
  const situation: Situation = {
    job,
    deployment: latestDeployment(tables, brief),
    allocations,
    statusOf: (nodeId) => tables.nodes.get(nodeId)?.Status,
    verdictOn: job ? updateVerdicts(job, { tables, nodes, draft }) : () => "ignore",
    specOf: (allocation) => specOf(tables, allocation),
    evaluationIds: new Set(brief.evaluationIds),
    isPending: (id) => tables.evaluations.get(id)?.Status === "pending",
    now,
  };
  const { groups, deploymentUpdates, newDeployment, currentDeployment } = reconcile(situation);

  const { deployment: latest } = situation;
  const created = newDeployment && { ID: currentDeployment?.ID ?? random.uuid(), ...newDeployment };
  const rollouts = [
    created,
    currentDeployment && isActive(currentDeployment) ? currentDeployment : undefined,
  ];
  const deploymentFor = ({ name }: GroupChanges): string | undefined =>
    rollouts.find((one) => lookUp(one?.TaskGroups, name))?.ID;
  const { followUps, patches: bookings } = bookFollowUps(groups, random);
  const stops = groups.flatMap((group) => partitionStops(group).now);
  for (const { allocation } of stops) draft.remove(allocation);
  const steps: Step[] = [
    ...bookings,
    ...givenUp(situation),
    ...stops.map((stop) => stopPatch(stop, situation)),
    ...groups.flatMap((group) => otherPatches(group, deploymentFor(group))),
  ].map((patch) => ({ patch }));

  const failures = new Map<string, PlacementMetrics>();
  const queued = new Map<string, number>();
  const stranded = new Map<string, Stranded>();
  if (job) {
    const placing = {
      job,
      nodes,
      draft,
      random,
      situation,
      tables,
      config: brief.config,
      effort: new Effort(),
      promotedVersion: (one: Allocation) => promotedVersion(tables, job, one),
    };
    for (const group of groups) {
      const placed = yield* placeGroup(group, deploymentFor(group) ?? "", placing);
      for (const step of placed.steps) steps.push(step);
      const failure = placed.failure ?? group.shortfall?.metrics;
      if (failure) failures.set(group.name, failure);
      if (placed.stranded) stranded.set(group.name, placed.stranded);
      queued.set(group.name, (placed.failure?.CoalescedFailures ?? -1) + 1 + (group.shortfall?.queued ?? 0));
    }
  }

  const allSteps = withAdoptions(steps, {
    tables,
    job,
    ref: brief,
    vacanciesIn: (name) =>
      (queued.get(name) ?? 0) + (groups.find((one) => one.name === name)?.withheld.length ?? 0),
    // Those that are being served are pending still.
    isPending: (id) =>
      followUps.some(({ ID }) => ID === id) || (situation.isPending(id) && !situation.evaluationIds.has(id)),
  });
  const outcome: Outcome = {
    MergedEvalIDs,
    DeploymentID: (created ?? currentDeployment)?.ID ?? "",
    FailedTGAllocs: Object.fromEntries(failures),
    QueuedAllocations: Object.fromEntries(
      job?.TaskGroups.map(({ Name }) => [Name, queued.get(Name) ?? 0]) ?? [],
    ),
    SnapshotIndex: brief.index,
  };
  const whole = {
    Namespace,
    JobID,
    EvalID,
    JobModifyIndex: job?.JobModifyIndex ?? 0,
    Expects: latest ? { DeploymentID: latest.ID, Status: latest.Status } : null,
    // A deployment that has ended stays as it ended.
    DeploymentUpdates: latest && isActive(latest) ? deploymentUpdates : [],
    Deployment: created ?? null,
    FollowUps: followUps,
    Outcome: outcome,
  };
  return {
    parts: cutIntoParts(whole, allSteps, job?.AllAtOnce ?? false),
    outcome,
    draft,
    stranded,
    counts: Object.fromEntries(groups.map(({ name, counts }) => [name, counts])),
    couldEvict:
      job !== undefined &&
      mayPreempt(brief.config, job.Type) &&
      [...failures.values()].some((one) => one.NodesExhausted > 0),
    changesAnything: allSteps.length + whole.DeploymentUpdates.length > 0 || created !== undefined,
  };
}
