// What a rebalance does next for one job. It keeps nothing in memory, so any leader can go on with it.
import { seededRandom } from "@drover/base";
import { currentJob, latestDeployment, type Tables, versionOf } from "@drover/fsm";
import {
  type Allocation,
  isClientTerminal,
  isSilent,
  isTerminal,
  type Job,
  jobKey,
  type JobRef,
  refTo,
  runsPlugins,
  type SparedGroup,
  type TaskGroup,
} from "@drover/model";
import { migrationsAllowed } from "../drain/pace.js";
import { Draft } from "../placement/draft.js";
import { Effort } from "../placement/effort.js";
import type { Brief } from "../plans/schedule.js";
import { isOfVersion } from "../reconciler/deployment.js";
import { localStateOf } from "./local-state.js";
import { Mover } from "./moves.js";

const MOST_MOVES_AT_ONCE = 500;

export interface BalanceReview {
  /** As "rebalance.move" takes them. They may be made now. */
  readonly moves: readonly { readonly AllocID: string; readonly NodeID: string }[];
  /** Whether it is to be looked at again when its allocations change. */
  readonly isUnfinished: boolean;
  readonly spared: readonly SparedGroup[];
}

interface Ground extends Pick<Brief, "tables" | "nodes" | "config"> {
  /** The index at which the rebalance began. */
  readonly since: number;
  /** For a dry run, in which the pace makes no difference but to its cost. */
  readonly isUnpaced?: boolean;
}

/** The services that say where they would rather be. */
export function balancedJobs(tables: Tables): JobRef[] {
  return [...tables.jobs.scan()].filter((head) => groupsToBalance(versionOf(tables, head)).length > 0);
}

function groupsToBalance(job: Job | undefined): TaskGroup[] {
  if (job?.Type !== "service" || job.Stop || runsPlugins(job)) return [];
  return job.TaskGroups.filter(
    (group) =>
      [job, group].some(({ Spreads }) => Spreads.length > 0) ||
      [job, group, ...group.Tasks].some(({ Affinities }) => Affinities.length > 0),
  );
}

export function* reviewBalance({ Namespace, JobID }: JobRef, ground: Ground): Generator<void, BalanceReview> {
  const ref = { Namespace, JobID };
  const job = currentJob(ground.tables, ref);
  const spared: SparedGroup[] = [];
  let isUnfinished = false;
  for (const group of groupsToBalance(job)) {
    const verdict = job && (yield* reviewGroup(job, group, ground));
    // The next group is to see where these have gone.
    if (verdict?.moves) return { moves: verdict.moves, isUnfinished: true, spared: [] };
    if (verdict?.reason) spared.push({ TaskGroup: group.Name, Reason: verdict.reason, ...ref });
    isUnfinished ||= verdict?.waits ?? false;
  }
  return { moves: [], isUnfinished, spared };
}

type Verdict = Partial<{ moves: BalanceReview["moves"]; reason: string; waits: boolean }>;

function* reviewGroup(job: Job, group: TaskGroup, ground: Ground): Generator<void, Verdict> {
  const { tables, nodes, since } = ground;
  const ofJob = (): Allocation[] => tables.allocations.by("job", jobKey(refTo(job)));
  const ofGroup = (): Allocation[] =>
    ofJob().filter((one) => one.TaskGroup === group.Name && one.JobCreateIndex === job.CreateIndex);
  const live = ofGroup().filter((one) => !isTerminal(one));
  const isMoving = ofGroup().some((one) => isOnTheMove(tables, one));
  if (isMoving && migrationsAllowed(tables, job, group, ofGroup()) === 0) return { waits: true };

  const placing = {
    draft: new Draft(nodes, ofJob()),
    effort: new Effort(),
    random: seededRandom(job.ID),
    ...ground,
  };
  const mover = new Mover(job, group, live.filter(isSettled), placing);
  const first = yield* mover.next();
  if (!first) return { waits: isMoving };
  const reason = reasonToStay(tables, job, group, ofJob(), since);
  if (reason) return { reason, waits: isMoving };

  const moves = [first];
  const allowed = (): number => {
    const allowance = migrationsAllowed(tables, job, group, ofGroup());
    return Math.min(MOST_MOVES_AT_ONCE, allowance > 0 && ground.isUnpaced ? Infinity : allowance);
  };
  for (let left = allowed() - 1; left > 0; left--) {
    const move = yield* mover.next();
    if (!move) break;
    moves.push(move);
  }
  // It is asked again, since the search has paused.
  const due = moves
    .slice(0, allowed())
    .map(({ allocation, nodeId }) => ({ AllocID: allocation.ID, NodeID: nodeId }));
  if (due.length > 0) return { moves: due };
  return live.some(awaitsVerdict) ? { waits: true } : { reason: "too many of its allocations are down" };
}

function reasonToStay(
  tables: Tables,
  job: Job,
  group: TaskGroup,
  allocations: readonly Allocation[],
  since: number,
): string | undefined {
  const state = localStateOf(group);
  if (state) return `it has ${state}`;
  if (!group.Migrate?.MaxParallel) return "its migrate block has max_parallel = 0";
  const deployment = latestDeployment(tables, refTo(job));
  const live = allocations.filter((one) => !isTerminal(one));
  if (
    (deployment && isOfVersion(deployment, job) && deployment.Status !== "successful") ||
    live.some((one) => !isOfVersion(one, job))
  )
    return "its deployment has not succeeded";
  if (live.some(({ NodeID }) => tables.nodes.get(NodeID)?.Drain)) return "it is on a node that is draining";
  const hasFailed = ({ CreateIndex, ClientStatus, DeploymentStatus }: Allocation): boolean =>
    CreateIndex > since && (ClientStatus === "failed" || DeploymentStatus?.Healthy === false);
  return allocations.some(hasFailed) ? "a new allocation of the job has failed, or is unhealthy" : undefined;
}

/** It is marked and about to be replaced, or still holds its room. Or it is the replacement, and has yet to prove itself. */
function isOnTheMove({ allocations, evaluations, nodes }: Tables, one: Allocation): boolean {
  if (isClientTerminal(one) || isSilent(nodes.get(one.NodeID) ?? { Status: "down" })) return false;
  if (one.DesiredTransition.MoveTo !== undefined)
    return (
      isTerminal(one) ||
      !evaluations.every("openForJob", jobKey(one), ({ TriggeredBy }) => TriggeredBy !== "rebalance")
    );
  const previous = allocations.get(one.PreviousAllocation);
  return !isTerminal(one) && awaitsVerdict(one) && previous?.DesiredTransition.MoveTo !== undefined;
}

/** Its client gives one by `healthy_deadline`. */
function awaitsVerdict({ ClientStatus, DeploymentStatus }: Allocation): boolean {
  return ClientStatus !== "unknown" && DeploymentStatus?.Healthy === undefined;
}

function isSettled({ ClientStatus, DesiredTransition }: Allocation): boolean {
  return ClientStatus !== "unknown" && !DesiredTransition.Migrate;
}
